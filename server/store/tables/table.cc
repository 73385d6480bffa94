#include "store/tables/table.h"

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"

namespace sluice {

Value Table::Row(size_t index, Evaluator& evaluator, const FieldSet& reads) const {
  if (const char* packed = rows_.Find(index)) return evaluator.Unpack(packed, reads);
  absl::StatusOr<const char*> packed = rows_.Read(index, evaluator.arena());
  return packed.ok() ? evaluator.Unpack(*packed, reads) : evaluator.Abort(packed.status());
}

Value Table::Cursor::Row(size_t index, Evaluator& evaluator, const FieldSet& reads) {
  absl::StatusOr<const char*> packed = rows_.Read(index, ahead_, evaluator.arena());
  return packed.ok() ? evaluator.Unpack(*packed, reads) : evaluator.Abort(packed.status());
}

absl::Status Table::FailureOnRow(size_t index, const Evaluator& evaluator) const {
  if (!evaluator.aborted().ok()) return evaluator.aborted();
  const std::string place = absl::StrCat("table ", Code(name_), ", row ", index + 1, ": ");
  return WithLoggable(Failure(ProblemKind::kInput, place + evaluator.cause()),
                      place + "its key or value can't be computed");
}

}  // namespace sluice
