#include "steps/operators/side_pass.h"

#include <algorithm>

#include "base/status_macros.h"

namespace sluice {
namespace {

class SideOutput final : public Output {
 public:
  using Take = absl::FunctionRef<absl::Status(Record, Output&)>;

  SideOutput(Evaluator& evaluator, size_t lane, Take take) : Output(evaluator, lane), take_(take) {}

  absl::Status Emit(Record record) override { return take_(record, *this); }
  absl::Status RejectAll(Record /*record*/, uint64_t /*inputs*/) override { return Unexpected(); }

 private:
  absl::Status EmitNamed(OutputId /*output*/, Record /*record*/) override { return Unexpected(); }

  // A failure of the whole call comes as a rejection too.
  absl::Status Unexpected() const {
    RETURN_IF_ERROR(evaluator().aborted());
    return absl::InternalError("a record left a step halfway, which is a fault in Sluice");
  }

  Take take_;
};

}  // namespace

absl::Status RunSidePass(Operator& source, const StepContext& context, Output& out,
                         absl::FunctionRef<absl::Status(Record, Output&)> take) {
  RETURN_IF_ERROR(source.Finish(out));
  const Resources& resources = context.resources;
  const size_t parts = source.parts();
  const size_t lanes = std::min({parts, context.lanes, resources.parallel.threads()});
  if (lanes <= 1) {
    SideOutput side(out.evaluator(), 0, take);
    for (size_t part = 0; part < parts; ++part) {
      RETURN_IF_ERROR(resources.cancellation.Check());
      RETURN_IF_ERROR(source.EmitPart(part, side));
    }
    return absl::OkStatus();
  }
  // Each lane has a range of the parts, so that the first failure is always the same.
  return resources.parallel.ForEach(lanes, [&](size_t lane) {
    Evaluator evaluator(resources.limits, resources.cancellation, out.evaluator().params());
    evaluator.observations() = Observations(out.observations().entries().size());
    SideOutput side(evaluator, lane, take);
    for (size_t part = parts * lane / lanes; part < parts * (lane + 1) / lanes; ++part) {
      evaluator.observations().set_morsel(part);
      RETURN_IF_ERROR(resources.cancellation.Check());
      RETURN_IF_ERROR(source.EmitPart(part, side));
    }
    return absl::OkStatus();
  });
}

}  // namespace sluice
