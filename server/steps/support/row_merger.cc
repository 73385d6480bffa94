#include "steps/support/row_merger.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/unreadable.h"
#include "record/cell.h"
#include "record/fields.h"
#include "record/key.h"
#include "steps/support/lost_fields.h"

namespace sluice {

RowMerger::RowMerger(std::string table, const std::string& into, v1::OnClash on_clash,
                     StepBuilder& builder)
    : table_(std::move(table)), into_(builder.OptionalField(into)), on_clash_(on_clash) {
  builder.traits().reads.Open();
  if (!into_) builder.traits().writes.AddAll();
  if (into_ && on_clash != v1::ON_CLASH_UNSPECIFIED) {
    builder.Refuse("with `into` nothing clashes, so `on_clash` has no effect; leave one out");
  }
}

Value RowMerger::Merge(Value record, Value row, Evaluator& evaluator,
                       std::span<const Value> left_out) const {
  if (into_) return into_->Write(record, row, evaluator);
  FieldList added;
  FieldList overwritten;
  for (Field field : row.fields()) {
    if (std::ranges::any_of(left_out,
                            [&](Value name) { return SameBytes(name.text(), field.name.text()); }))
      continue;
    if (on_clash_ == v1::ON_CLASH_PREFIX) {
      field.name = Value::CopyText(absl::StrCat(table_, "_", field.name.text()), evaluator.arena());
    }
    const Field* mine = record.FindField(field.name.text());
    if (mine == nullptr) {
      added.push_back(field);
    } else if (on_clash_ == v1::ON_CLASH_TABLE) {
      if (overwritten.empty()) overwritten.assign(record.fields().begin(), record.fields().end());
      overwritten[mine - record.fields().data()].value = field.value;
    } else if (on_clash_ != v1::ON_CLASH_RECORD) {
      const Value own = evaluator.ExpandAll(mine->value);
      if (own.has_unreadable() || field.value.has_unreadable())
        return FailAsUnreadable(own.has_unreadable() ? own : field.value, field.name.text(),
                                evaluator);
      if (Equal(own, field.value) || CellSpells(own, field.value, evaluator.arena()) ||
          CellSpells(field.value, own, evaluator.arena()))
        continue;
      return evaluator.Fail(
          absl::StrCat(Code(field.name.text()), " is ", Excerpt(mine->value), " in the record but ",
                       Excerpt(field.value), " in the table ", Code(table_),
                       "; put the row under a field with `into`, or set `on_clash` to "
                       "`record`, `table`",
                       on_clash_ == v1::ON_CLASH_PREFIX ? "" : " or `prefix`"));
    }
  }
  if (!overwritten.empty()) record = record.Changed(overwritten, evaluator.arena());
  // A row that stands alone is still its message.
  if (record.fields().empty() && !record.has_origin()) return row.Changed(added, evaluator.arena());
  return record.Extended(added, evaluator.arena());
}

void RowMerger::WarnOfUnknownFields(Record record, Value row, Value merged, Output& out) const {
  const auto count = [&](Value value) { return CountUnknownFields(value, out.arena()); };
  WarnOfLostFields(absl::StrCat("the rows of ", Code(table_), " that were merged without `into`"),
                   count(record.value) + count(row), count(merged), record.position, out);
}

void FollowMerge(const std::string& table, const std::string& into, v1::OnClash on_clash,
                 const Shape& row, bool always_has_record, bool always_has_row, Flow& flow) {
  using typing::Member;
  typing::Shapes& shapes = flow.shapes();
  std::vector<Member> members;
  for (const Member& mine : shapes.MembersOf(flow.record()))
    members.push_back({mine.name, mine.shape.SureOnlyIf(always_has_record), mine.site});
  const std::optional<Shape> my_others = OthersOf(flow.record());
  if (!into.empty()) {
    return flow.Become(
        flow.With(shapes.ObjectOf(std::move(members), my_others), into, row, always_has_row));
  }
  const bool row_is_open = OthersOf(row).has_value();
  const auto may_give_way = [&](const Member& mine) {
    return !mine.shape.is_sure || on_clash == v1::ON_CLASH_TABLE;
  };
  for (Member& mine : members) {
    if (row_is_open && may_give_way(mine)) mine.shape = {};
  }
  for (const Member& theirs : shapes.MembersOf(row)) {
    const absl::string_view name = on_clash == v1::ON_CLASH_PREFIX
                                       ? shapes.Keep(absl::StrCat(table, "_", theirs.name))
                                       : theirs.name;
    const Shape value = theirs.shape.SureOnlyIf(always_has_row);
    const auto mine = std::ranges::find(members, name, &Member::name);
    if (mine == members.end()) {
      members.push_back({name, my_others ? shapes.Either(value, *my_others) : value,
                         theirs.shape.is_sure ? std::optional(flow.SiteOf(&table)) : std::nullopt});
    } else if (may_give_way(*mine)) {
      mine->shape = shapes.Either(mine->shape, value);
    }
  }
  flow.Become(shapes.ObjectOf(std::move(members),
                              row_is_open || my_others ? std::optional(Shape()) : std::nullopt));
}

}  // namespace sluice
