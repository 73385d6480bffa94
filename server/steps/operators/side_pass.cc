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

// Each thread has an evaluator of its own, unless there is only one.
absl::Status ForEachLane(size_t lanes, const Resources& resources, Output& out,
                         SideOutput::Take take,
                         absl::FunctionRef<absl::Status(size_t, Output&)> work) {
  const bool is_alone = lanes <= 1 || resources.parallel.threads() == 1;
  const auto run = [&](size_t lane, Evaluator& evaluator) {
    SideOutput side(evaluator, lane, take);
    return work(lane, side);
  };
  if (is_alone) {
    for (size_t lane = 0; lane < lanes; ++lane) RETURN_IF_ERROR(run(lane, out.evaluator()));
    return absl::OkStatus();
  }
  return resources.parallel.ForEach(lanes, [&](size_t lane) {
    Evaluator evaluator(resources.limits, resources.cancellation, out.evaluator().bindings());
    evaluator.observations() = Observations(out.observations().entries().size());
    return run(lane, evaluator);
  });
}

}  // namespace

absl::Status RunSideBySide(size_t count, const StepContext& context, Output& out,
                           absl::FunctionRef<absl::Status(size_t, Output&)> work) {
  const auto refuse = [](Record record, Output& side) { return side.Reject(record); };
  return ForEachLane(count, context.resources, out, refuse, work);
}

absl::Status RunSidePass(Operator& source, const StepContext& context, Output& out,
                         absl::FunctionRef<absl::Status(Record, Output&)> take) {
  RETURN_IF_ERROR(source.Finish(out));
  const Resources& resources = context.resources;
  const size_t parts = source.parts();
  const size_t lanes = std::min({parts, context.lanes, resources.parallel.threads()});
  // Each lane has a range of the parts, so that the first failure is always the same.
  return ForEachLane(lanes, resources, out, take, [&](size_t lane, Output& side) {
    for (size_t part = parts * lane / lanes; part < parts * (lane + 1) / lanes; ++part) {
      if (lanes > 1) side.observations().set_morsel(part);
      RETURN_IF_ERROR(resources.cancellation.Check());
      RETURN_IF_ERROR(source.EmitPart(part, side));
    }
    return absl::OkStatus();
  });
}

}  // namespace sluice
