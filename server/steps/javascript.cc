// `filter_js` and `foreach_js`.

#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "record/fields.h"
#include "script/exactness.h"
#include "script/runner.h"
#include "script/statelessness.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

using script::Type;
using Entry = script::Runner::Entry;

struct Settings {
  std::string code;
  Type request;
  bool is_stateless;
  std::vector<std::string> param_names;
  size_t probe;
};

// While the workers run some batches, the step takes in the next and passes on the last.
class JavaScript final : public OrderedStep {
 public:
  JavaScript(const Settings& settings, const StepContext& context)
      : settings_(settings),
        findings_(context.findings),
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
    const Evaluator::Scratch long_integers(out.evaluator());
    if (!script::ListLongIntegers(input.value, out.evaluator(), *long_integers))
      return out.Reject(input);
    runner_.Add({input.value.Json(out.arena()), long_integers->view(), input.position});
    while (runner_.is_full()) RETURN_IF_ERROR(AnswerFirstBatch(out));
    return absl::OkStatus();
  }

  absl::Status FlushPending(Output& out) override {
    runner_.SendOpenBatch();
    while (runner_.is_busy()) RETURN_IF_ERROR(AnswerFirstBatch(out));
    return absl::OkStatus();
  }

  absl::Status Finish(Output& /*out*/) override {
    findings_.logs = std::move(logs_);
    return absl::OkStatus();
  }

 private:
  absl::Status AnswerFirstBatch(Output& out) {
    return runner_.AnswerFirstBatch([&](const Entry& entry, const script::Answer& answer) {
      return Receive(entry, answer, out);
    });
  }

  absl::Status Receive(const Entry& entry, const script::Answer& answer, Output& out) {
    const Arena::Scope scope(out.arena());
    if (answer.type != Type::kLog) return Apply(answer, entry, out);
    if (logs_.size() < Findings::kMaxLogs)
      logs_.push_back({entry.position, script::Quoted(answer.text)});
    return absl::OkStatus();
  }

  static absl::Status Reject(const Entry& entry, std::string cause, Output& out) {
    const Value record = out.evaluator().parser().Parse(entry.json, out.arena());
    out.evaluator().Fail(std::move(cause));
    return out.Reject({record, entry.position});
  }

  absl::Status Apply(const script::Answer& answer, const Entry& entry, Output& out) const {
    if (answer.type == Type::kWrong) return Reject(entry, script::Quoted(answer.text), out);
    out.observations().set_position(entry.position);
    out.observations().See(settings_.probe, answer.type != Type::kUndefined);
    if (answer.type == Type::kDrop || answer.type == Type::kUndefined) {
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    if (answer.type == Type::kKeep) {
      out.Count(Fate::kUsed);
      return out.Emit(
          {out.evaluator().parser().Parse(entry.json, out.arena(), later_reads_), entry.position});
    }
    if (answer.type != Type::kResult) return Reject(entry, script::Quoted(answer.text), out);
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
  Findings& findings_;
  const FieldSet& later_reads_;
  script::Runner runner_;
  script::NumbersByDouble param_numbers_;
  std::vector<Findings::Log> logs_;
};

std::unique_ptr<StepPlan> Build(const std::string& code, Type request, StepBuilder& builder) {
  builder.Script(code);
  builder.ScopeBy({});
  if (request == Type::kEach) builder.traits().writes.AddAll();
  const bool is_stateless = script::LooksStateless(code);
  if (is_stateless) builder.traits().scope = StepTraits::Scope::kCounted;
  return builder.Plan<JavaScript>(
      Settings{code, request, is_stateless, builder.Context().params,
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
