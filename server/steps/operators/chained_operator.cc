#include "steps/operators/chained_operator.h"

#include <utility>

#include "base/status_macros.h"
#include "steps/operators/side_pass.h"

namespace sluice {
namespace {

class ChainedOperator final : public Operator {
 public:
  ChainedOperator(std::unique_ptr<Operator> first, std::unique_ptr<Operator> second,
                  StepContext context)
      : first_(std::move(first)), second_(std::move(second)), context_(std::move(context)) {}

  absl::Status Push(Record record, Output& out) override { return first_->Push(record, out); }
  bool has_kernel() const override { return first_->has_kernel(); }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    return first_->Rehearse(batch, out);
  }
  void Prefetch(std::span<const Value> records, Output& out) override {
    first_->Prefetch(records, out);
  }

  absl::Status Finish(Output& out) override {
    RETURN_IF_ERROR(RunSidePass(*first_, context_, out, [this](Record record, Output& side) {
      return second_->Push(record, side);
    }));
    first_ = nullptr;
    return second_->Finish(out);
  }

  size_t parts() const override { return second_->parts(); }
  absl::Status EmitPart(size_t part, Output& out) const override {
    return second_->EmitPart(part, out);
  }

  // The second has nothing before the end.
  absl::Status Save(StateWriter& state, Output& out) override { return first_->Save(state, out); }
  absl::Status Restore(StateReader& state, Output& out) override {
    return first_->Restore(state, out);
  }
  uint64_t restored_inputs() const override { return first_->restored_inputs(); }

 private:
  std::unique_ptr<Operator> first_;
  const std::unique_ptr<Operator> second_;
  const StepContext context_;
};

}  // namespace

std::unique_ptr<Operator> NewChainedOperator(std::unique_ptr<Operator> first,
                                             std::unique_ptr<Operator> second,
                                             const StepContext& context) {
  return std::make_unique<ChainedOperator>(std::move(first), std::move(second), context);
}

}  // namespace sluice
