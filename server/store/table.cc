#include "store/table.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"

namespace sluice {

KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, std::string& key) {
  KeyState state = KeyState::kFilled;
  for (const ExprPtr& part : parts) {
    const Value value = part->Eval(record, evaluator);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value)) state = KeyState::kBlank;
    AppendKey(value, key);
    if (!evaluator.Fits(key.size() / 2, part->code())) return KeyState::kFailed;
  }
  return state;
}

Value Table::Row(size_t index, Evaluator& evaluator) const {
  const absl::StatusOr<absl::string_view> json = rows_.Read(index, evaluator.arena());
  return json.ok() ? evaluator.Reparse(*json) : evaluator.Abort(json.status());
}

absl::StatusOr<std::shared_ptr<const TableIndex>> Table::Index(const IndexRecipe& recipe,
                                                               Evaluator& evaluator) const {
  constexpr size_t kMaxKept = 16;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(indexes_, recipe.identity,
                                       [](const auto& entry) -> auto& { return entry.first; });
  if (found != indexes_.end()) {
    indexes_.splice(indexes_.begin(), indexes_, found);
    return found->second;
  }
  auto index = std::make_shared<TableIndex>();
  absl::Status status = Build(recipe, evaluator, *index);
  if (status.ok() && recipe.validate) status = recipe.validate(*index);
  if (status.ok()) indexes_.emplace_front(recipe.identity, index);
  if (indexes_.size() > kMaxKept) indexes_.pop_back();
  charge_.Set(IndexBytes());
  if (!status.ok()) return status;
  return index;
}

absl::Status Table::Build(const IndexRecipe& recipe, Evaluator& evaluator,
                          TableIndex& index) const {
  constexpr uint32_t kNoKey = std::numeric_limits<uint32_t>::max();
  if (size() >= kNoKey) {
    return Failure(ProblemKind::kLimit,
                   absl::StrCat("the table ", Code(name_), " has over 4 billion rows"));
  }
  const size_t other_bytes = IndexBytes() + size() * 3 * sizeof(uint32_t);
  std::vector<uint32_t> numbers(std::min(size(), recipe.max_rows), kNoKey);
  std::string key;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Arena::Scope scope(evaluator.arena());
    const Value row = evaluator.Proceed() ? Row(i, evaluator) : Value::Error();
    key.clear();
    const KeyState state = row.failed() ? KeyState::kFailed : recipe.key_of(row, key);
    if (state == KeyState::kFailed) return FailureOnRow(i, evaluator);
    if (state == KeyState::kFilled) numbers[i] = index.keys_.Insert(key);
    if (charge_.Set(other_bytes + index.bytes())) RETURN_IF_ERROR(budget_.Check());
  }
  // A counting sort of the rows by their keys' numbers.
  index.starts_.assign(index.size() + 2, 0);
  for (const uint32_t number : numbers) {
    if (number != kNoKey) ++index.starts_[number + 2];
  }
  std::partial_sum(index.starts_.begin(), index.starts_.end(), index.starts_.begin());
  index.rows_.resize(index.starts_.back());
  for (uint32_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != kNoKey) index.rows_[index.starts_[numbers[i] + 1]++] = i;
  }
  return absl::OkStatus();
}

size_t Table::IndexBytes() const {
  size_t bytes = 0;
  for (const auto& [identity, index] : indexes_) bytes += identity.size() + index->bytes();
  return bytes;
}

absl::Status Table::FailureOnRow(size_t index, const Evaluator& evaluator) const {
  if (!evaluator.aborted().ok()) return evaluator.aborted();
  return Failure(ProblemKind::kInput,
                 absl::StrCat("table ", Code(name_), ", row ", index + 1, ": ", evaluator.cause()));
}

}  // namespace sluice
