#include "steps/support/key_columns.h"

#include "store/row_keys.h"

namespace sluice {

KeyColumns::KeyColumns(std::span<const Expr* const> parts, std::span<const KeyOrder> orders,
                       RowBatch& batch) {
  constexpr size_t kMostBytes = 4 * kMiB;
  constexpr uint32_t kFailed = UINT32_MAX;
  static constexpr KeyOrder kUsual;
  Evaluator& evaluator = batch.evaluator();
  for (const Expr* part : parts) parts_.push_back(part->ComputeAll(batch.rows(), evaluator));
  spans_ = reinterpret_cast<Span*>(evaluator.arena().Allocate(batch.columns().size * sizeof(Span)));
  // An order may read an enum as its number.
  std::vector<Value*> read(orders.size());
  for (Value*& values : read) values = evaluator.NewColumn();

  const Evaluator::Scratch bytes(evaluator);
  for (const Row row : batch.rows()) {
    const size_t begin = bytes->size();
    bool has_failed = begin > kMostBytes;
    for (size_t i = 0; i < parts.size() && !has_failed; ++i) {
      const Value value = AppendComputedPart(*parts[i], parts_[i][row], evaluator, *bytes,
                                             orders.empty() ? kUsual : orders[i]);
      if (!orders.empty()) read[i][row] = value;
      has_failed = value.failed();
    }
    spans_[row] = {static_cast<uint32_t>(begin),
                   has_failed ? kFailed : static_cast<uint32_t>(bytes->size() - begin)};
  }
  for (size_t i = 0; i < orders.size(); ++i) parts_[i] = Column(read[i]);
  bytes_ = evaluator.arena().Copy(bytes->view()).data();
  batch.FlagWhere([&](Row row) { return spans_[row].size == kFailed; });
}

}  // namespace sluice
