#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/step_builder.h"
#include "steps/support/match_editor.h"
#include "steps/support/scrubbing.h"

namespace sluice {
namespace {

struct EachSettings {
  ExprPtr array;  // A path.
  Path into;
  bool is_in_place;
  std::optional<Path> index;
  // The way to the array, if the steps mask its elements.
  MatchEditor masked_way;
};

bool Masks(const v1::Step& step) {
  return step.has_rewrite() || !step.map().remove().empty() ||
         std::ranges::any_of(step.each().steps(), Masks);
}

class Each final : public RecordStep {
 public:
  Each(const EachSettings& settings, const StepContext& context)
      : settings_(settings), steps_(context.inner) {}

  absl::Status Start(Output& out) override {
    return steps_ == nullptr ? absl::OkStatus() : steps_->Start(out);
  }

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const bool scrubs = !settings_.masked_way.empty() && MayHideData(input.value);
    const Value given = scrubs ? settings_.masked_way.Scrub(input, out) : input.value;
    const Value array = given.failed() ? given : settings_.array->Eval(given, evaluator);
    if (array.is_nullish()) return out.Replace(input, given);
    const Value elements = array.failed() ? array : ElementsOf(array, evaluator);
    const bool runs = steps_ != nullptr && !elements.failed();
    const Value results =
        runs ? steps_->Run(input, elements, settings_.array->code(), out) : elements;

    Value record = results.failed() ? results : given;
    if (!results.failed() && !(settings_.is_in_place && results.Is(array)))
      record = settings_.into.Write(record, results, evaluator);
    if (runs) RETURN_IF_ERROR(steps_->Settle(input, !record.failed(), out));
    return out.Replace(input, record);
  }

  absl::Status Finish(Output& out) override {
    return steps_ == nullptr ? absl::OkStatus() : steps_->Finish(out);
  }

 private:
  // The array as the steps get it, or a failure.
  Value ElementsOf(Value array, Evaluator& evaluator) const {
    if (!array.is_array())
      return evaluator.Fail(
          absl::StrCat("`array` must be an array, but ", settings_.array->Is(array)));
    ValueList numbered;
    int64_t number = 0;
    for (const Value element : array.items()) {
      if (!element.is_object()) {
        return evaluator.Fail(absl::StrCat(Name(number), " is ", Describe(element),
                                           ", but steps need objects; for other elements, use "
                                           "the function `map`, or `rewrite`"));
      }
      if (settings_.index) {
        numbered.push_back(
            settings_.index->Write(element, Value::Integer(number, evaluator.arena()), evaluator));
        if (numbered.back().failed())
          return evaluator.Fail(absl::StrCat(Name(number), ": ", evaluator.cause()));
      }
      ++number;
    }
    return numbered.empty() ? array : Value::Array(numbered, evaluator.arena());
  }

  std::string Name(int64_t element) const {
    return Code(absl::StrCat(settings_.array->code(), "[", element, "]"));
  }

  const EachSettings& settings_;
  InnerSteps* const steps_;
};

void FollowEach(const v1::EachStep& step, Flow& flow) {
  const Shape array = flow.Read(step.array());
  const Shape element = array.Element();
  const bool is_array = array.is(Kind::kArray);
  const bool may_hold_objects = is_array && (element.is(Kind::kObject) || !element.is_known());
  if (array.is_known() && !may_hold_objects) {
    flow.findings().Refuse(flow.SiteOf(&step.array()), [&] {
      return absl::StrCat("`array` must be an array of objects, but ",
                          is_array ? "each element of " : "", Code(step.array()), " is ",
                          (is_array ? element : array).Phrase());
    });
    return flow.Become({});
  }
  const Shape results = flow.shapes().ArrayOf(
      flow.Inside(flow.With(element, step.index(), Shape::Sure(Kind::kNumber))));
  flow.Become(step.into().empty()
                  ? flow.With(flow.record(), step.array(), results.SureOnlyIf(array.is_sure))
                  : flow.With(flow.record(), step.into(), results, array.is_sure));
}

}  // namespace

std::unique_ptr<StepPlan> BuildEach(const v1::EachStep& step, StepBuilder& builder) {
  EachSettings settings{.is_in_place = step.into().empty()};
  if (builder.Require(!step.array().empty(), "array") &&
      !builder.ParsePath(step.array()).is_root()) {
    settings.array = builder.Expression(step.array(), "array");
    settings.into = builder.Field(settings.is_in_place ? step.array() : step.into());
    if (settings.is_in_place && std::ranges::any_of(step.steps(), Masks))
      settings.masked_way.AddPath(step.array(), builder);
  }
  builder.Require(!step.steps().empty() || !step.index().empty(), "steps");
  if (!step.index().empty()) settings.index = builder.ParsePath(step.index());
  builder.traits().outlasts_arrays = builder.traits().emits_in_place = true;
  builder.traits().keeps_every_record = true;
  builder.ChangeRecords([&step](Flow& flow) { FollowEach(step, flow); });
  return builder.Plan<Each>(std::move(settings));
}

}  // namespace sluice
