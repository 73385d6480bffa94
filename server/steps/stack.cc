#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/step_builder.h"
#include "steps/support/row_merger.h"
#include "steps/support/table_rows.h"

namespace sluice {
namespace {

struct StackSettings {
  std::string table;
  RowMerger merger;
};

class Stack : public OrderedStep {
 public:
  Stack(const StackSettings& settings, const StepContext& context)
      : merger_(settings.merger),
        table_(context.tables.find(settings.table)->second),
        rows_(*table_) {}

  absl::Status Push(Record input, Output& out) override {
    const size_t number = records_++;
    return out.Replace(input, number < table_->size()
                                  ? Pair(input, rows_.Row(number, out.evaluator()), out)
                                  : input.value);
  }

  absl::Status Finish(Output& out) override {
    if (records_ != table_->size()) {
      out.Warn(
          "the sides differ in length", 0, 1,
          absl::StrCat(": ", Counted(records_, "record"), ", but ", Counted(table_->size(), "row"),
                       " in the table ", Code(table_->name())));
    }
    return EmitRows(
        *table_, records_, table_->size(), [](size_t /*number*/) { return true; },
        [&](Value row) { return Pair({Value::Object({}, out.arena()), 0}, row, out); }, out);
  }

  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    state.WriteNumber(records_);
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& /*out*/) override {
    records_ = state.ReadNumber();
    return state.status();
  }

 private:
  Value Pair(Record record, Value row, Output& out) const {
    const Value pair = row.failed() ? row : merger_.Merge(record.value, row, out.evaluator());
    merger_.WarnOfLoss(record, row, pair, out);
    return pair;
  }

  const RowMerger& merger_;
  const std::shared_ptr<const Table> table_;
  Table::Cursor rows_;
  size_t records_ = 0;
};

}  // namespace

std::unique_ptr<StepPlan> BuildStack(const v1::StackStep& step, StepBuilder& builder) {
  builder.ScopeBy({});
  builder.traits().state = StepTraits::State::kBounded;
  builder.traits().keeps_every_record = true;
  builder.ChangeRecords([&step](Flow& flow) {
    FollowMerge(step.table(), step.into(), step.on_clash(), flow.Table(step.table()),
                /*always_has_record=*/false, /*always_has_row=*/false, flow);
  });
  return builder.Plan<Stack>(StackSettings{builder.Table(step.table()),
                                           {step.table(), step.into(), step.on_clash(), builder}});
}

}  // namespace sluice
