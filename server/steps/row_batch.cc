#include "steps/row_batch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sluice {

FieldColumn::FieldColumn(Value name, ColumnNumbers& numbers, Arena& arena)
    : path(name.text(), {{name}}),
      number(numbers.Add(name.text())),
      json_prefix(arena.Copy(absl::StrCat(",", name.ToJson(), ":"))) {}

RowBatch::RowBatch(Evaluator& evaluator, const FieldSet& reads, size_t columns, Commit pass_on)
    : evaluator_(evaluator),
      reads_(reads),
      pass_on_(std::move(pass_on)),
      columns_{.fields = std::vector<FieldColumns::Field>(columns)} {}

void RowBatch::AddLateColumn(size_t step, FieldColumn field) {
  columns_.fields.resize(std::max(columns_.fields.size(), field.number + 1));
  late_columns_.resize(step + 1);
  late_columns_[step].push_back(std::move(field));
}

void RowBatch::Begin(std::span<const Value> records, bool has_shells, int64_t first_position) {
  while (all_rows_.size() < records.size()) all_rows_.push_back(all_rows_.size());
  originals_ = records;
  has_shells_ = has_shells;
  first_position_ = first_position;
  rows_ = Rows(all_rows_).first(records.size());
  columns_.size = columns_.left = records.size();
  is_new_ = false;
  written_.clear();
  written_paths_.clear();
  first_fields_ = step_ = wholes_ = 0;
  exits_.clear();
  std::ranges::fill(columns_.fields, FieldColumns::Field());
  // What stays within these shares can't make a record too large.
  room_ = room_for_later_ = evaluator_.limits().max_record / 4;
  has_only_shells_ = has_shells && std::ranges::all_of(records, [most = room_](Value record) {
                       return record.is_shell() && record.json_size() <= most;
                     });
  if (has_only_shells_) return;
  FlagWhere([&, most = room_](Row row) {
    const Value record = records[row];
    return record.failed() || record.has_unreadable() || record.json_size() > most;
  });
}

Column RowBatch::Checked(Column values) {
  FlagWhere([&](Row row) { return values[row].failed(); });
  return values;
}

bool RowBatch::IsUnfit(Value value, size_t most_bytes) const {
  return value.failed() || value.has_unreadable() || value.json_size() > most_bytes ||
         value.depth() >= evaluator_.limits().max_depth;
}

void RowBatch::FlagUnfit(Column values, size_t most_bytes) {
  FlagWhere([&](Row row) { return IsUnfit(values[row], most_bytes); });
}

size_t RowBatch::TakeRoom(const FieldColumn& field) {
  const size_t share = room_ / 16;
  room_ -= share;
  return share - std::min(share, field.json_prefix.size());
}

Value* RowBatch::WriteLater(const FieldColumn& field) {
  Value* const values = evaluator_.NewColumn();
  room_for_later_ = std::min(room_for_later_, TakeRoom(field));
  NoteWritten(field, Column(values));
  return values;
}

bool RowBatch::Fits(Value value) const {
  return !value.is_missing() && !IsUnfit(value, room_for_later_);
}

void RowBatch::Write(const FieldColumn& field, Column values) {
  FlagUnfit(values, TakeRoom(field));
  // A message may have a default for a field that it lacks.
  if (!is_new_ && !has_shells_)
    FlagWhere([&](Row row) { return values[row].is_missing() && originals_[row].has_origin(); });
  NoteWritten(field, values);
}

void RowBatch::NoteWritten(const FieldColumn& field, Column values) {
  const bool is_rewritten =
      std::ranges::count(written_, field.json_prefix, &WrittenField::json_prefix) > 0;
  written_.push_back(
      {field.path.only_name(), field.json_prefix, values, (*this)[field], is_rewritten});
  written_paths_.push_back(&field.path);
  Bind(field.number, values);
}

void RowBatch::Replace(std::span<const FieldColumn> fields, std::span<const Column> values) {
  const size_t share = evaluator_.limits().max_record / 4 / std::max<size_t>(fields.size(), 1);
  std::ranges::fill(columns_.fields, FieldColumns::Field());
  is_new_ = true;
  written_.clear();
  written_paths_.clear();
  first_fields_ = fields.size();
  for (size_t i = 0; i < fields.size(); ++i) {
    const absl::string_view prefix = fields[i].json_prefix;
    FlagUnfit(values[i], share - std::min(share, prefix.size()));
    written_.push_back({fields[i].path.only_name(), prefix, values[i]});
    Bind(fields[i].number, values[i]);
  }
}

Column RowBatch::RecordsToStore() {
  if (is_changed()) return ForEach([&](Row row) { return RecordAt(row, /*is_read=*/false); });
  if (shown_.empty()) return Column(originals_.data());
  return ForEachRow(rows_, evaluator_, [&](Row row) { return WithShownFields(row); });
}

Value RowBatch::WithShownFields(Row row) const {
  const Value record = originals_[row];
  if (!IsShell(record)) return record;
  Field* const room = Value::RoomForFields(shown_.size(), evaluator_.arena());
  for (Field* next = room; const auto& [name, column] : shown_) {
    const Value value = columns_.fields[column].values[row];
    if (value.is_missing()) return record;
    new (next++) Field{name, value};
  }
  return Value::Partial({Kind::kObject, record.source(), record.json_size(), record.depth()},
                        {room, shown_.size()});
}

Value RowBatch::OriginalAt(Row row) {
  ++wholes_;
  const Value record = originals_[row];
  return IsShell(record) ? Expand(record, reads_, evaluator_.parser(), evaluator_.arena()) : record;
}

Value RowBatch::RecordAt(Row row, bool is_read) {
  Value record;
  if (is_new_) {
    Field* const room = Value::RoomForFields(first_fields_, evaluator_.arena());
    Field* end = room;
    for (const WrittenField& field : std::span(written_).first(first_fields_)) {
      if (!field.values[row].is_missing()) new (end++) Field{field.name, field.values[row]};
    }
    record = Value::ObjectInRoom({room, end});
  } else {
    record = is_read || is_changed() ? OriginalAt(row) : originals_[row];
  }
  for (size_t i = 0; i < written_paths_.size(); ++i)
    record = written_paths_[i]->Write(record, written_[first_fields_ + i].values[row], evaluator_);
  return record;
}

}  // namespace sluice
