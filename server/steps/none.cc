#include "steps/step_builder.h"

namespace sluice {
namespace {

struct NoneSettings {};

class None final : public RecordStep {
 public:
  explicit None(const NoneSettings& /*settings*/) {}

  absl::Status Push(Record input, Output& out) override { return out.Replace(input, input.value); }
  bool has_kernel() const override { return true; }
};

}  // namespace

std::unique_ptr<StepPlan> BuildNone(const v1::NoneStep& /*step*/, StepBuilder& builder) {
  builder.traits().emits_in_place = builder.traits().keeps_every_record = true;
  return builder.Plan<None>(NoneSettings());
}

}  // namespace sluice
