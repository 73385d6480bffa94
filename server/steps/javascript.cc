// `filter_js` and `foreach_js`.

#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "expr/unreadable.h"
#include "record/cell.h"
#include "record/enumeration.h"
#include "record/fields.h"
#include "script/exactness.h"
#include "script/runner.h"
#include "script/statelessness.h"
#include "steps/log_tail.h"
#include "steps/step_builder.h"
#include "steps/support/lost_fields.h"

namespace sluice {
namespace {

using script::Type;
using Entry = script::Runner::Entry;

struct ScriptSettings {
  std::string code;
  Type request;
  bool is_stateless;
  std::vector<std::string> param_names;
  size_t probe;
};

// While the workers run some batches, the step takes in the next and passes on the last.
class JavaScript : public OrderedStep {
 public:
  JavaScript(const ScriptSettings& settings, const StepContext& context)
      : settings_(settings),
        findings_(context.findings),
        log_tail_(*context.log_tail),
        label_(context.label),
        later_reads_(context.later_reads),
        runner_(
            context.scripts, context.resources.cancellation,
            {.code = settings.code,
             .request = settings.request,
             .max_depth = context.resources.limits.max_depth,
             .first_idx = context.records_before,
             .most_workers = settings.is_stateless ? context.resources.parallel.threads() : 1}) {}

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
    return runner_.Start({params.Json(out.arena()), long_integers.view()},
                         [&](const Entry& entry, const script::Answer& answer) {
                           return Receive(entry, answer, out);
                         });
  }

  absl::Status Push(Record input, Output& out) override {
    if (input.value.has_foreign()) input.value = out.evaluator().ExpandAll(input.value);
    if (input.value.has_unreadable()) {
      // Errors come in the order of their records.
      RETURN_IF_ERROR(FlushPending(out));
      FailAsUnreadable(input.value, "$", out.evaluator());
      return out.Reject(input);
    }
    const Evaluator::Scratch long_integers(out.evaluator());
    if (!script::ListLongIntegers(input.value, out.evaluator(), *long_integers))
      return out.Reject(input);
    runner_.Add({input.value.Json(out.arena()), long_integers->view(), input.position});
    if (input.value.has_origin() || input.value.has_unknown_fields() || HoldsCell(input.value) ||
        HoldsEnum(input.value))
      Hold(input.value, out.evaluator());
    ++added_;
    while (runner_.is_full()) RETURN_IF_ERROR(AnswerFirstBatch(out));
    return held_bytes_ > kMaxHeldBytes ? FlushPending(out) : absl::OkStatus();
  }

  absl::Status FlushPending(Output& out) override {
    runner_.SendOpenBatch();
    while (runner_.is_busy()) RETURN_IF_ERROR(AnswerFirstBatch(out));
    return absl::OkStatus();
  }

  absl::Status Checkpoint(std::optional<Nanos> /*clock*/, Output& out) override {
    return Finish(out);
  }

  absl::Status Finish(Output& /*out*/) override {
    findings_.logs = std::exchange(logs_, {});
    return absl::OkStatus();
  }

  bool Restart() override {
    runner_.RestartNumbering();
    return settings_.is_stateless;
  }

 private:
  static constexpr size_t kMaxHeldBytes = kMiB;

  // A record that is more than its JSON, while the script has that.
  struct Held {
    uint64_t number;
    std::string packed;
  };

  void Hold(Value record, Evaluator& evaluator) {
    const Evaluator::Scratch packed(evaluator);
    Pack(record, *packed);
    held_.push_back({added_, std::string(packed->view())});
    held_bytes_ += packed->size();
  }

  // What was held for the record that is answered next, in the arena. Empty if nothing was.
  absl::string_view TakeHeld(Arena& arena) {
    const uint64_t number = answered_++;
    if (held_.empty() || held_.front().number != number) return {};
    const absl::string_view packed = arena.Copy(held_.front().packed);
    held_bytes_ -= packed.size();
    held_.pop_front();
    return packed;
  }

  absl::Status AnswerFirstBatch(Output& out) {
    return runner_.AnswerFirstBatch([&](const Entry& entry, const script::Answer& answer) {
      return Receive(entry, answer, out);
    });
  }

  absl::Status Receive(const Entry& entry, const script::Answer& answer, Output& out) {
    const Arena::Scope scope(out.arena());
    if (answer.type != Type::kLog) return Apply(answer, entry, TakeHeld(out.arena()), out);
    Findings::Log log{out.InInput(entry.position), script::Quoted(answer.text)};
    if (logs_.size() < Findings::kMaxLogs) logs_.push_back(log);
    log_tail_.Add({label_, log.position, std::move(log.text)});
    return absl::OkStatus();
  }

  absl::Status Apply(const script::Answer& answer, const Entry& entry, absl::string_view held,
                     Output& out) const {
    Evaluator& evaluator = out.evaluator();
    const auto input = [&](const FieldSet& reads) {
      return Record{held.empty() ? evaluator.parser().Parse(entry.json, out.arena(), reads)
                                 : evaluator.Unpack(held, reads),
                    entry.position};
    };
    const auto reject = [&](std::string cause) {
      // JavaScript's parser quotes the word at which it stopped, which may be part of a secret.
      constexpr absl::string_view kParseError = "JSON Parse error";
      if (const size_t at = absl::string_view(cause).find(kParseError);
          at != std::string::npos && !evaluator.bindings().secrets.empty())
        cause.resize(at + kParseError.size());
      evaluator.Fail(std::move(cause));
      return out.Reject(input(FieldSet::Whole()));
    };
    if (answer.type == Type::kWrong) return reject(script::Quoted(answer.text));
    out.observations().set_position(out.InInput(entry.position));
    out.observations().See(settings_.probe, answer.type != Type::kUndefined);
    if (answer.type == Type::kDrop || answer.type == Type::kUndefined) {
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    if (answer.type == Type::kKeep) {
      out.Count(Fate::kUsed);
      return out.Emit(input(later_reads_));
    }
    if (answer.type != Type::kResult) return reject(script::Quoted(answer.text));
    const Value result = evaluator.parser().Parse(answer.text, out.arena());
    if (!result.is_object())
      return reject("the script's result is not a JSON object; did it change `toJSON`?");
    const Record original = input(FieldSet::Whole());
    const Value restored = script::Restore(result, original.value, param_numbers_, evaluator);
    if (original.value.has_unknown_fields() && !restored.failed()) {
      WarnOfLostFields("the nested messages that the script changed or moved",
                       CountUnknownFields(original.value, out.arena()),
                       CountUnknownFields(restored, out.arena()), entry.position, out);
    }
    return out.Replace(original, restored);
  }

  const ScriptSettings& settings_;
  Findings& findings_;
  LogTail& log_tail_;
  const std::string label_;
  const FieldSet& later_reads_;
  script::Runner runner_;
  script::NumbersByDouble param_numbers_;
  std::vector<Findings::Log> logs_;
  uint64_t added_ = 0;
  uint64_t answered_ = 0;
  std::deque<Held> held_;
  size_t held_bytes_ = 0;
};

std::unique_ptr<StepPlan> Build(const std::string& code, Type request, StepBuilder& builder) {
  builder.Script(code);
  builder.ScopeBy({});
  if (request == Type::kEach) builder.traits().writes.AddAll();
  const bool is_stateless = script::LooksStateless(code);
  if (is_stateless) builder.traits().scope = StepTraits::Scope::kCounted;
  if (!is_stateless) builder.traits().state = StepTraits::State::kOpaque;
  return builder.Plan<JavaScript>(
      ScriptSettings{code, request, is_stateless, builder.Context().params,
                     builder.AddProbe({.before = "the script gave `undefined` for all of ",
                                       .noun = "record",
                                       .after = "; is a `return` or a field missing?",
                                       .before_one = "the script gave `undefined` for "})});
}

}  // namespace

std::unique_ptr<StepPlan> BuildFilterJs(const v1::FilterJsStep& step, StepBuilder& builder) {
  return Build(step.code(), Type::kFilter, builder);
}

std::unique_ptr<StepPlan> BuildForeachJs(const v1::ForeachJsStep& step, StepBuilder& builder) {
  return Build(step.code(), Type::kEach, builder);
}

}  // namespace sluice
