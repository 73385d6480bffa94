#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Settings {};

class None final : public Step {
 public:
  explicit None(const Settings& /*settings*/) {}

  absl::Status Push(Row row, Output& out) const override { return out.Replace(row, row.record); }
};

}  // namespace

std::unique_ptr<StepPlan> BuildNone(const v1::NoneStep& /*step*/, StepBuilder& /*builder*/) {
  return PlanOf<None>(Settings());
}

}  // namespace sluice
