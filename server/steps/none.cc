#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Settings {};

class None final : public RecordStep {
 public:
  explicit None(const Settings& /*settings*/) {}

  absl::Status Push(Record input, Output& out) const override {
    return out.Replace(input, input.value);
  }
};

}  // namespace

std::unique_ptr<StepPlan> BuildNone(const v1::NoneStep& /*step*/, StepBuilder& builder) {
  builder.traits().emits_in_place = true;
  return builder.Plan<None>(Settings());
}

}  // namespace sluice
