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
namespace {

bool IsAmong(Value name, std::span<const Value> names) {
  return std::ranges::any_of(names,
                             [&](Value other) { return SameBytes(name.text(), other.text()); });
}

}  // namespace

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
    if (IsAmong(field.name, left_out)) continue;
    if (on_clash_ == v1::ON_CLASH_PREFIX)
      field.name = Value::CopyText(NameInResults(field.name), evaluator.arena());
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

std::string RowMerger::NameInResults(Value name) const {
  return on_clash_ == v1::ON_CLASH_PREFIX ? absl::StrCat(table_, "_", name.text())
                                          : std::string(name.text());
}

RowMerger::UsualRow RowMerger::UsualRowLike(Value row, std::span<const Value> left_out) const {
  constexpr size_t kMostFields = 32;
  constexpr size_t kMostNameBytes = 256;
  UsualRow usual;
  for (const Field& field : row.fields()) {
    if (usual.fields.size() == kMostFields || !field.name.is_plain_text() ||
        field.name.text().size() > kMostNameBytes)
      return {};
    usual.fields.emplace_back(field.name.text(), IsAmong(field.name, left_out));
    if (!usual.fields.back().second) usual.written.push_back(NameInResults(field.name));
  }
  return usual;
}

void RowMerger::MergeAll(const UsualRow& usual, Column rows, RowBatch& batch) {
  batch.FlagWhere([&](Row row) {
    const std::span<const Field> fields = rows[row].fields();
    bool is_usual = fields.size() == usual.fields.size() && !rows[row].has_origin() &&
                    !rows[row].has_unknown_fields();
    for (size_t i = 0; is_usual && i < fields.size(); ++i)
      is_usual =
          fields[i].name.is_plain_text() && SameBytes(fields[i].name.text(), usual.fields[i].first);
    return !is_usual && !rows[row].is_missing();
  });
  auto column = batch.late_columns().begin();
  for (size_t i = 0; i < usual.fields.size(); ++i) {
    if (usual.fields[i].second) continue;
    batch.FlagWhere([before = batch[*column]](Row row) { return !before[row].is_missing(); });
    batch.Write(*column++, ForEachRow(batch.rows(), batch.evaluator(), [&](Row row) {
      return rows[row].is_missing() ? Value() : rows[row].fields()[i].value;
    }));
  }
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
