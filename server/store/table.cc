#include "store/table.h"

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"

namespace sluice {

Value Table::Row(size_t index, Evaluator& evaluator) const {
  const absl::StatusOr<absl::string_view> json = rows_.Read(index, evaluator.arena());
  return json.ok() ? evaluator.Reparse(*json) : evaluator.Abort(json.status());
}

absl::Status Table::FailureOnRow(size_t index, const Evaluator& evaluator) const {
  if (!evaluator.aborted().ok()) return evaluator.aborted();
  const std::string place = absl::StrCat("table ", Code(name_), ", row ", index + 1, ": ");
  return WithLoggable(Failure(ProblemKind::kInput, place + evaluator.cause()),
                      place + "its key or value can't be computed");
}

}  // namespace sluice
