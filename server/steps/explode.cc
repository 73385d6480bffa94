#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct ExplodeSettings {
  ExprPtr array;  // A path.
  std::optional<Path> into;
  bool keep_empty;
};

class Explode final : public RecordStep {
 public:
  explicit Explode(const ExplodeSettings& settings)
      : settings_(settings), path_(*settings.array->path()) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const Value array = settings_.array->Eval(input.value, evaluator);
    if (!array.is_array() && !array.is_nullish()) {
      if (!array.failed())
        evaluator.Fail(absl::StrCat("`array` must be an array, but ", settings_.array->Is(array)));
      return out.Reject(input);
    }
    if (array.items().empty()) {
      if (settings_.keep_empty) {
        return out.Replace(input, array.is_array() || settings_.into
                                      ? path_.Remove(input.value, evaluator)
                                      : input.value);
      }
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    // Without the array, so that each copy costs no more than its own size.
    const Value rest = settings_.into ? path_.Remove(input.value, evaluator)
                                      : path_.Write(input.value, Value::Null(), evaluator);
    for (const Value element : array.items()) {
      const Arena::Scope scope(out.arena());
      // The write doesn't depend on the element, so if it fails, it does for the first.
      const Value copy =
          rest.failed()
              ? rest
              : (settings_.into ? *settings_.into : path_).Write(rest, element, evaluator);
      if (copy.failed()) return out.Reject(input);
      RETURN_IF_ERROR(out.Emit({copy, input.position}));
    }
    out.Count(Fate::kUsed);
    return absl::OkStatus();
  }

 private:
  const ExplodeSettings& settings_;
  const Path& path_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildExplode(const v1::ExplodeStep& step, StepBuilder& builder) {
  ExplodeSettings settings{nullptr, builder.OptionalField(step.into()), step.keep_empty()};
  if (builder.Require(!step.array().empty(), "array") && !builder.Field(step.array()).is_root()) {
    settings.array = builder.Expression(step.array(), "array");
  }
  if (step.into() == step.array()) settings.into.reset();
  builder.ChangeRecords([&step, is_in_place = !settings.into](Flow& flow) {
    const Shape element = flow.Read(step.array()).Element();
    const bool always = !step.keep_empty();
    flow.Become(is_in_place ? flow.With(flow.record(), step.array(), element.SureOnlyIf(always))
                            : flow.With(flow.Without(flow.record(), step.array()), step.into(),
                                        element, always));
  });
  return builder.Plan<Explode>(std::move(settings));
}

}  // namespace sluice
