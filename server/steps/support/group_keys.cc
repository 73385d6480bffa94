#include "steps/support/group_keys.h"

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "record/key.h"

namespace sluice {

GroupKeys::GroupKeys(const NamedExpressions& by, bool written, StepBuilder& builder) {
  for (const v1::NamedExpression& key : by) {
    const Expr& part =
        *parts_.emplace_back(key.name().empty() ? builder.Key(key.expression(), "by")
                                                : builder.Expression(key.expression(), "by"));
    if (!written || part.code().empty()) continue;
    Path path;
    if (!key.name().empty()) {
      path = builder.Field(key.name());
    } else if (part.path() != nullptr && !part.path()->is_root()) {
      path = *part.path();
    } else {
      builder.Refuse(&key.expression(),
                     absl::StrCat("a computed key needs a name, as in ",
                                  Code(absl::StrCat("by: {name: '", part.code(), "'}"))));
    }
    builder.CheckFits(path, paths_, key.name().empty() ? &key.expression() : &key.name());
    paths_.push_back(path);
  }
}

void GroupKeys::Declare(bool sorted, StepBuilder& builder) const {
  // Only all the records can show that they are sorted.
  builder.Sequential(sorted ? StepTraits::Key() : PartsOf(parts_),
                     /*gathers=*/!sorted || parts_.empty());
}

bool GroupKeys::Digest(Value record, Evaluator& evaluator, std::string& key,
                       std::string& note) const {
  for (const ExprPtr& part : parts_) {
    const Value value = part->Eval(record, evaluator).OrNull();
    if (value.failed()) return false;
    AppendKey(value, key);
    PutPart(value.Json(evaluator.arena()), note);
    if (!evaluator.Fits(note.size(), part->code())) return false;
  }
  return true;
}

absl::string_view GroupKeys::TakeSpelling(absl::string_view& note) const {
  const absl::string_view whole = note;
  for (size_t i = 0; i < parts_.size(); ++i) TakePart(note);
  return whole.substr(0, whole.size() - note.size());
}

Value GroupKeys::Build(absl::string_view spelling, Evaluator& evaluator) const {
  Value object = Value::Object({}, evaluator.arena());
  for (const Path& path : paths_) {
    const Value value = evaluator.Reparse(TakePart(spelling));
    object = value.failed() ? value : path.Write(object, value, evaluator);
    if (object.failed()) break;
  }
  return object;
}

absl::StatusOr<bool> SortedRuns::StartsGroup(const Entry& entry, Evaluator& evaluator) {
  if (key_ && *key_ == entry.key) return false;
  absl::string_view old_parts = spelling_;
  absl::string_view new_parts = entry.note;
  for (size_t i = 0; key_ && i < ways_.size(); ++i) {
    const Value before = evaluator.Reparse(TakePart(old_parts));
    const Value now = evaluator.Reparse(TakePart(new_parts));
    const int order = Compare(before, now);
    if (order == 0) continue;
    std::optional<bool>& way =
        before.is_null() || now.is_null() ? ways_[i].nulls_last : ways_[i].ascending;
    if (!way) way = order < 0;
    if (*way == (order < 0)) break;
    return Failure({.kind = ProblemKind::kRecord,
                    .message = absl::StrCat(
                        "the input stopped being sorted here: ", Code(keys_.parts()[i]->code()),
                        " turned round, from ", Excerpt(before), " to ", Excerpt(now),
                        "; sort it first, or leave out `sorted`")});
  }
  key_.emplace(entry.key);
  absl::string_view note = entry.note;
  spelling_ = std::string(keys_.TakeSpelling(note));
  return true;
}

}  // namespace sluice
