// `filter_js` and `foreach_js`.

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/fields.h"
#include "script/exactness.h"
#include "script/pool.h"
#include "script/statelessness.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

using script::Type;

struct Settings {
  std::string code;
  Type request;
  std::vector<std::string> param_names;
  size_t probe;
};

struct Entry {
  absl::string_view json;
  // As ListLongIntegers() wrote them.
  absl::string_view long_integers;
  int64_t position;
};

// Records that go to the worker together.
struct Batch {
  uint64_t first_idx = 0;
  Arena arena;
  std::vector<Entry> entries;
  size_t bytes = 0;
  size_t answered = 0;
};

// While the worker runs one batch, the step takes in the next and passes on the last.
class JavaScript final : public OrderedStep {
 public:
  JavaScript(const Settings& settings, const StepContext& context)
      : settings_(settings),
        pool_(context.scripts),
        cancellation_(context.resources.cancellation),
        findings_(context.findings),
        later_reads_(context.later_reads),
        records_(context.records_before) {}

  // A worker that is still busy is of no use to the next call.
  ~JavaScript() override {
    if (worker_ != nullptr && !sent_.empty()) worker_->Kill("was abandoned");
  }

  absl::Status Start(Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const Arena::Scope scope(out.arena());
    FieldList fields;
    for (const std::string& name : settings_.param_names)
      fields.push_back({Value::PlainText(name), evaluator.params()[fields.size()]});
    const Value params = Value::Object(fields, out.arena());
    param_numbers_ = script::NumbersByDouble(params);
    Buffer long_integers;
    if (!script::ListLongIntegers(params, evaluator, long_integers)) return evaluator.aborted();
    script::BatchText text;
    text.Add(params.Json(out.arena()), long_integers.view());

    worker_ = nullptr;
    ASSIGN_OR_RETURN(worker_, pool_.Take(cancellation_));
    worker_->Send(Type::kOpen, evaluator.limits().max_depth, settings_.code);
    worker_->Send(Type::kParams, 0, std::move(text).Finish());
    const std::optional<script::Answer> answer = NextAnswer(0);
    if (answer && answer->type == Type::kReady) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::string cause, answer ? Quoted(answer->text) : CauseOfDeath());
    return Failure(
        ProblemKind::kPipeline,
        absl::StrCat("`code` must be a function, such as `item => item.total > 100`, but ", cause));
  }

  absl::Status Push(Record input, Output& out) override {
    const Evaluator::Scratch long_integers(out.evaluator());
    if (!script::ListLongIntegers(input.value, out.evaluator(), *long_integers)) return out.Reject(input);
    const absl::string_view json = input.value.Json(out.arena());
    constexpr size_t kBatchBytes = 48 * kKiB;
    // A large record goes alone, so that the cost of reading it falls on no other.
    if (open_ != nullptr && open_->bytes + json.size() > kBatchBytes) {
      SendOpenBatch();
      while (sent_.size() > 2) RETURN_IF_ERROR(AnswerFirstBatch(out));
    }
    if (open_ == nullptr) {
      open_ = std::make_unique<Batch>();
      open_->first_idx = records_;
    }
    ++records_;
    open_->bytes += json.size();
    open_->entries.push_back(
        {open_->arena.Copy(json), open_->arena.Copy(long_integers->view()), input.position});
    return absl::OkStatus();
  }

  absl::Status FlushPending(Output& out) override {
    if (open_ != nullptr) SendOpenBatch();
    while (!sent_.empty()) RETURN_IF_ERROR(AnswerFirstBatch(out));
    return absl::OkStatus();
  }

  absl::Status Finish(Output& /*out*/) override {
    findings_.logs = std::move(logs_);
    return absl::OkStatus();
  }

 private:
  static std::string Quoted(absl::string_view text) { return Printable(Shorten(text, 500)); }

  // Fails unless the script is to blame.
  absl::StatusOr<std::string> CauseOfDeath() {
    RETURN_IF_ERROR(cancellation_.Check());
    ASSIGN_OR_RETURN(const std::string cause, worker_->CauseOfDeath());
    return "the script " + cause;
  }

  void SendOpenBatch() { Send(*sent_.emplace_back(std::move(open_))); }

  // Sends the records that have no answer yet.
  void Send(const Batch& batch) {
    script::BatchText text;
    for (const Entry& entry : std::span(batch.entries).subspan(batch.answered))
      text.Add(entry.json, entry.long_integers);
    worker_->Send(settings_.request, batch.first_idx + batch.answered, std::move(text).Finish());
  }

  std::optional<script::Answer> NextAnswer(int64_t position) {
    while (true) {
      const std::optional<script::Answer> answer = worker_->Receive();
      if (!answer || answer->type != Type::kLog) return answer;
      if (logs_.size() < Findings::kMaxLogs) logs_.push_back({position, Quoted(answer->text)});
    }
  }

  absl::Status AnswerFirstBatch(Output& out) {
    for (Batch& batch = *sent_.front(); batch.answered < batch.entries.size();) {
      const Arena::Scope scope(out.arena());
      const Entry& entry = batch.entries[batch.answered++];
      if (const std::optional<script::Answer> answer = NextAnswer(entry.position)) {
        RETURN_IF_ERROR(Apply(*answer, entry, out));
        continue;
      }
      ASSIGN_OR_RETURN(std::string cause, CauseOfDeath());
      RETURN_IF_ERROR(Reject(entry, std::move(cause), out));
      RETURN_IF_ERROR(Start(out));
      for (const auto& unanswered : sent_) Send(*unanswered);
    }
    sent_.pop_front();
    return absl::OkStatus();
  }

  static absl::Status Reject(const Entry& entry, std::string cause, Output& out) {
    const Value record = out.evaluator().parser().Parse(entry.json, out.arena());
    out.evaluator().Fail(std::move(cause));
    return out.Reject({record, entry.position});
  }

  absl::Status Apply(const script::Answer& answer, const Entry& entry, Output& out) const {
    out.observations().set_position(entry.position);
    out.observations().See(settings_.probe, answer.type != Type::kUndefined);
    if (answer.type == Type::kDrop || answer.type == Type::kUndefined) {
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    if (answer.type == Type::kKeep) {
      out.Count(Fate::kUsed);
      return out.Emit({out.evaluator().parser().Parse(entry.json, out.arena(), later_reads_), entry.position});
    }
    if (answer.type != Type::kResult) return Reject(entry, Quoted(answer.text), out);
    Evaluator& evaluator = out.evaluator();
    const Value result = evaluator.parser().Parse(answer.text, out.arena());
    if (!result.is_object())
      return Reject(entry, "the script's result is not a JSON object; did it change `toJSON`?",
                    out);
    const Value original = evaluator.parser().Parse(entry.json, out.arena());
    return out.Replace({original, entry.position},
                       script::Restore(result, original, param_numbers_, evaluator));
  }

  const Settings& settings_;
  script::Pool& pool_;
  const Cancellation& cancellation_;
  Findings& findings_;
  const FieldSet& later_reads_;
  script::Pool::Lease worker_;
  script::NumbersByDouble param_numbers_;
  std::unique_ptr<Batch> open_;
  std::deque<std::unique_ptr<Batch>> sent_;
  uint64_t records_;
  std::vector<Findings::Log> logs_;
};

std::unique_ptr<StepPlan> Build(const std::string& code, Type request, StepBuilder& builder) {
  builder.Script(code);
  builder.ScopeBy({});
  if (request == Type::kEach) builder.traits().writes.AddAll();
  if (script::LooksStateless(code, builder.scalar_params()))
    builder.traits().scope = StepTraits::Scope::kCounted;
  return builder.Plan<JavaScript>(
      Settings{code, request, builder.Context().params,
               builder.AddProbe({"the script gave `undefined` for all of ", "record",
                                 "; is a `return` or a field missing?"})});
}

}  // namespace

std::unique_ptr<StepPlan> BuildFilterJs(const v1::FilterJsStep& step, StepBuilder& builder) {
  return Build(step.code(), Type::kFilter, builder);
}

std::unique_ptr<StepPlan> BuildForeachJs(const v1::ForeachJsStep& step, StepBuilder& builder) {
  return Build(step.code(), Type::kEach, builder);
}

}  // namespace sluice
