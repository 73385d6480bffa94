#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "base/status_macros.h"
#include "steps/step_builder.h"
#include "steps/support/table_rows.h"

namespace sluice {
namespace {

// The table's rows are its parts, so that threads share them.
class Append final : public Operator {
 public:
  Append(const std::string& table, const StepContext& context)
      : table_(context.tables.find(table)->second), later_reads_(context.later_reads) {}

  absl::Status Push(Record record, Output& out) override {
    return out.Replace(record, record.value);
  }
  bool has_kernel() const override { return true; }

  size_t parts() const override { return (table_->size() + kRowsInPart - 1) / kRowsInPart; }

  absl::Status EmitPart(size_t part, Output& out) const override {
    const size_t end = std::min((part + 1) * kRowsInPart, table_->size());
    return EmitRows(
        *table_, part * kRowsInPart, end, [](size_t /*number*/) { return true; }, std::identity(),
        out, later_reads_);
  }

  bool Restart() override { return true; }

 private:
  static constexpr size_t kRowsInPart = 1024;

  const std::shared_ptr<const Table> table_;
  const FieldSet& later_reads_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildAppend(const v1::AppendStep& step, StepBuilder& builder) {
  builder.ScopeBy({});
  builder.traits().keeps_every_record = builder.traits().skims_tables = true;
  builder.ChangeRecords([&step](Flow& flow) {
    flow.Become(flow.shapes().Either(flow.record(), flow.Table(step.table())));
  });
  return PlanOf(builder.Table(step.table()),
                [](const std::string& table, const StepContext& context) {
                  return std::make_unique<Append>(table, context);
                });
}

}  // namespace sluice
