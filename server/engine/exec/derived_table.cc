#include "engine/exec/derived_table.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "base/status_macros.h"

namespace sluice {
namespace {

constexpr size_t kRowsPerChunk = 512;

// Rows that are at hand as values.
class WrittenRows final : public Chunk {
 public:
  explicit WrittenRows(std::span<const Value> rows) : rows_(rows) {}

  size_t bytes() const override { return 0; }
  void Decode(const FieldSet& /*reads*/, const CodecTools& /*tools*/, Decoded& out) const override {
    out.records.insert(out.records.end(), rows_.begin(), rows_.end());
  }

 private:
  std::span<const Value> rows_;
};

// Some rows of another table.
class StoredRows final : public Chunk {
 public:
  StoredRows(const RecordStore& rows, size_t begin) : rows_(rows), begin_(begin) {}

  size_t bytes() const override { return kTargetBytes; }
  void Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const override {
    const auto packed =
        rows_.Read(begin_, std::min(begin_ + kRowsPerChunk, rows_.size()), tools.arena);
    if (!packed.ok())
      return out.Add({.cause = std::string(packed.status().message()),
                      .resumable = false,
                      .past_limit = true});
    for (const char* row : *packed)
      out.records.push_back(Unpack(row, reads, tools.parser, tools.arena));
  }

 private:
  const RecordStore& rows_;
  size_t begin_;
};

// Puts the main output into a table.
class TableOutlet final : public Outlet {
 public:
  TableOutlet(Table& table, Outlet& others) : table_(table), others_(others) {}

  absl::Status Add(OutputId output, Record record, Evaluator& evaluator) override {
    if (output != OutputId::kNone) return others_.Add(output, record, evaluator);
    const Arena::Scope scope(evaluator.arena());
    const Evaluator::Scratch packed(evaluator);
    PackDecoded(evaluator.ExpandAll(record.value), *packed);
    return table_.Add(packed->view());
  }
  absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                      Evaluator& evaluator) override {
    return others_.Reject(step, record, error, evaluator);
  }
  absl::Status RejectInput(const BadRecord& bad, int64_t position, Evaluator& evaluator) override {
    return others_.RejectInput(bad, position, evaluator);
  }

 private:
  Table& table_;
  Outlet& others_;
};

}  // namespace

absl::StatusOr<Counts> DeriveTable(const PlannedTable& planned, const Execution::Context& context,
                                   Outlet& outlet, Table& table) {
  TableOutlet into_table(table, outlet);
  Execution execution(context, into_table, nullptr);
  const auto add = [&](std::unique_ptr<const Chunk> chunk) {
    while (execution.has_enough_work()) RETURN_IF_ERROR(execution.Advance());
    Chunks chunks;
    chunks.push_back(std::move(chunk));
    return execution.Add(std::move(chunks));
  };
  RETURN_IF_ERROR(execution.Start());
  if (planned.from.empty()) {
    RETURN_IF_ERROR(add(std::make_unique<WrittenRows>(planned.rows)));
  } else {
    const RecordStore& rows = context.tables.at(planned.from)->rows();
    for (size_t begin = 0; begin < rows.size(); begin += kRowsPerChunk)
      RETURN_IF_ERROR(add(std::make_unique<StoredRows>(rows, begin)));
  }
  ASSIGN_OR_RETURN(Counts counts, execution.Finish());
  RETURN_IF_ERROR(table.Seal());
  return counts;
}

}  // namespace sluice
