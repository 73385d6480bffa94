#include "engine/exec/kernel_chain.h"

#include <algorithm>
#include <optional>

#include "record/json/json_text.h"

namespace sluice {
namespace {

// Each batch clears a list of all the plan's columns.
constexpr size_t kMostColumns = 2048;
constexpr size_t kMostCells = 16 * kKiB;

}  // namespace

KernelChain::KernelChain(std::span<const PlannedStep> steps,
                         std::span<const std::unique_ptr<Operator>> operators,
                         const ColumnNumbers& numbers, const FieldSet& reads, Evaluator& evaluator,
                         RowBatch::Commit pass_on)
    : evaluator_(evaluator),
      batch_(evaluator, reads, std::min(numbers.size(), kMostColumns), std::move(pass_on)),
      warm_up_(evaluator.limits().batch_rows / 64) {
  wanted_.Open();
  std::optional<ColumnNumbers> all_numbers;
  for (bool reads_input = true; size_ < steps.size() && numbers.size() <= kMostColumns;) {
    const StepTraits& traits = steps[size_].traits;
    // Only the driver runs an ordered step, and only if that is the first does it get batches.
    if ((traits.is_ordered && size_ > 0) || traits.reads.is_whole() ||
        !operators[size_]->has_kernel())
      break;
    for (const std::string& name : operators[size_]->late_fields()) {
      if (!all_numbers) all_numbers = numbers;
      batch_.AddLateColumn(size_, {Value::CopyText(name, late_names_), *all_numbers, late_names_});
      if (reads_input) wanted_.Field(name).Add(reads.Find(name));
    }
    for (const FieldSet* fields : {&traits.reads, &traits.writes}) {
      for (const std::string& name : reads_input ? fields->names() : FieldSet::Empty().names()) {
        if (numbers.Find(name)) wanted_.Field(name).Add(reads.Find(name));
      }
    }
    reads_input = reads_input && !traits.drops_other_fields;
    ++size_;
    if (reads_input && traits.gathers && !traits.makes_new_records && traits.writes.is_empty())
      ShowLaterReads(steps[size_ - 1].later_reads, numbers);
    if (traits.gathers || traits.is_ordered) break;
  }
  for (const std::string& name : wanted_.names())
    columns_.push_back(*(all_numbers ? *all_numbers : numbers).Find(name));
}

void KernelChain::ShowLaterReads(const FieldSet& later, const ColumnNumbers& numbers) {
  constexpr size_t kFew = 4;
  const auto has_column = [&](const std::string& name) { return numbers.Find(name).has_value(); };
  if (!later.is_closed() || later.names().size() > kFew ||
      !std::ranges::all_of(later.names(), has_column))
    return;
  for (const std::string& name : later.names()) {
    if (QuotedSize(name) > name.size() + 2) continue;
    wanted_.Field(name).Add(later.Find(name));
    batch_.Show(Value::PlainText(name), *numbers.Find(name));
  }
}

size_t KernelChain::Begin(const Decoded& decoded, size_t first, int64_t position, size_t& alone) {
  const size_t left = decoded.records.size() - first;
  for (size_t* due : {&warm_up_, &rest_}) {
    alone = std::min(*due, left);
    *due -= alone;
    if (alone > 0) return 0;
  }
  const size_t width = columns_.size();
  const bool has_shells = first < decoded.rows_with_cells;
  const size_t count = std::min({has_shells ? decoded.rows_with_cells - first : left, left,
                                 evaluator_.limits().batch_rows, kMostCells / (width + 1)});
  const std::span<const Value> records = std::span(decoded.records).subspan(first, count);
  Value* const cells =
      has_shells
          ? decoded.cells() + first * width
          : reinterpret_cast<Value*>(evaluator_.arena().Allocate(count * width * sizeof(Value)));
  batch_.Begin(records, has_shells, position);
  for (size_t i = 0; i < width; ++i) batch_.Bind(columns_[i], Column(cells + i, width));
  if (!batch_.has_only_shells()) FillCells(records, has_shells, cells);
  return count;
}

void KernelChain::FillCells(std::span<const Value> records, bool has_shells, Value* cells) {
  const std::vector<std::string>& names = wanted_.names();
  bool has_odd = false;
  const auto has_default_for = [&](Value record, size_t i) {
    return record.has_origin() && !record.start().format->DefaultOf(names[i]).is_missing();
  };
  for (const Row row : batch_.rows()) {
    const Value record = records[row];
    if (has_shells && record.is_shell()) continue;
    for (size_t i = 0; i < names.size(); ++i) {
      Value& cell = cells[row * names.size() + i] = evaluator_.FindField(record, names[i]);
      // An expression would read the default, or fail, but `keep` wouldn't.
      if (cell.has_unreadable() || (cell.is_missing() && has_default_for(record, i)))
        cell = Value::Error();
      has_odd = has_odd || cell.failed();
    }
  }
  for (size_t i = 0; i < names.size() && has_odd; ++i)
    batch_.Checked(Column(cells + i, names.size()));
}

void KernelChain::End(size_t flagged) {
  const size_t rows = batch_.columns().size;
  // A shell that is needed whole is read twice.
  prefers_shells_ = 3 * batch_.wholes() <= rows;
  // So is a flagged row computed. The longer that goes on, the more seldom a batch is tried.
  next_rest_ = 2 * flagged > rows ? std::clamp(2 * next_rest_, rows / 16, 64 * rows) : 0;
  rest_ = next_rest_;
}

}  // namespace sluice
