#include "steps/support/renames.h"

#include <algorithm>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "record/fields.h"

namespace sluice {
namespace {

// Where a field waits between its two names. No record's name has this byte, which isn't UTF-8.
Path Parked(const Path& from, size_t number, Arena& arena) {
  std::vector<Path::Segment> segments(from.segments().begin(), from.segments().end());
  segments.back().key = Value::PlainText(arena.Copy(absl::StrCat("\xFF", number)));
  return {from.code(), std::move(segments)};
}

bool IsInside(const Path& inner, const Path& outer) {
  return inner.segments().size() > outer.segments().size() && inner.Overlaps(outer);
}

}  // namespace

void Renames::Add(ExpectedField from, Path to) {
  if (from.path.is_root() || to.is_root()) return;
  has_only_names_ = has_only_names_ && from.path.only_name().is_text() && to.only_name().is_text();
  // Its object must stay where it is, which an element may not.
  bool keeps_place = from.path.IsSiblingOf(to);
  const auto disturbs = [](const Path& moved, const Path& field) {
    return moved.segments().back().key.is_text()
               ? IsInside(field, moved)
               : field.segments().size() > moved.segments().size();
  };
  for (Rename& other : renames_) {
    keeps_place = keeps_place && !disturbs(other.from.path, from.path);
    other.keeps_place = other.keeps_place && !disturbs(from.path, other.from.path);
  }
  renames_.push_back({std::move(from), std::move(to), keeps_place});
}

Value Renames::ApplyToNames(Value record, Evaluator& evaluator) const {
  const std::span<const Field> before = record.fields();
  const std::span<Field> fields(Value::RoomForFields(before.size(), evaluator.arena()),
                                before.size());
  std::uninitialized_copy(before.begin(), before.end(), fields.begin());
  for (const Rename& rename : renames_) {
    if (const Field* field = record.FindField(rename.from.path.only_name().text()))
      fields[field - before.data()].name = rename.to.only_name();
  }
  for (const Rename& rename : renames_) {
    const absl::string_view name = rename.to.only_name().text();
    const auto has_name = [&](const Field& field) { return SameBytes(field.name.text(), name); };
    if (std::ranges::count_if(fields, has_name) > 1) return {};
  }
  return Value::ObjectInRoom(fields);
}

Value Renames::ApplyAll(Value record, Evaluator& evaluator) const {
  ValueList values;
  for (const Rename& rename : renames_) {
    if (values.emplace_back(rename.from.Read(record, evaluator)).failed()) return Value::Error();
  }
  if (const Value renamed = has_only_names_ ? ApplyToNames(record, evaluator) : Value();
      !renamed.is_missing()) {
    return renamed;
  }

  // First every field leaves its old name, and then each takes its new one.
  std::vector<Path> places;
  for (size_t i = 0; i < renames_.size(); ++i) {
    if (!values[i].is_missing() && !renames_[i].keeps_place)
      places.push_back(renames_[i].from.path.Resolved(record, evaluator));
  }
  for (size_t i = 0; i < renames_.size(); ++i) {
    if (values[i].is_missing() || renames_[i].keeps_place) continue;
    const Path outer = renames_[i].from.path.Resolved(record, evaluator);
    std::vector<Path> inner;
    std::ranges::copy_if(places, std::back_inserter(inner),
                         [&](const Path& place) { return IsInside(place, outer); });
    values[i] = outer.Read(Path::RemoveAll(inner, record, evaluator), evaluator);
  }
  record = Path::RemoveAll(places, record, evaluator);
  for (size_t i = 0; i < renames_.size() && !record.failed(); ++i) {
    const Path& from = renames_[i].from.path;
    if (!renames_[i].keeps_place) continue;
    // It is missing by now if it was listed twice.
    if (values[i] = from.Read(record, evaluator); !values[i].is_missing())
      record = from.RenameTo(record, Parked(from, i, evaluator.arena()), evaluator);
  }
  for (const bool keeps_place : {true, false}) {
    for (size_t i = 0; i < renames_.size() && !record.failed(); ++i) {
      const Rename& rename = renames_[i];
      if (values[i].is_missing() || rename.keeps_place != keeps_place) continue;
      const Path& from = rename.from.path;
      record = keeps_place
                   ? Parked(from, i, evaluator.arena()).RenameTo(record, rename.to, evaluator)
                   : from.Place(record, values[i], rename.to, evaluator);
    }
  }
  return record;
}

void FollowRenames(const google::protobuf::RepeatedPtrField<v1::NamedPath>& renames, Flow& flow) {
  std::vector<Shape> moved;
  // The top-level fields that move whole, and those from which a part moves.
  std::set<std::optional<std::string>> wholes;
  std::set<std::optional<std::string>> parents;
  Flow::Columns columns = flow.columns();
  Shape record = flow.record();
  for (const v1::NamedPath& rename : renames) {
    moved.push_back(flow.Read(rename.name()));
    record = flow.Without(record, rename.name());
    const auto from = flow.RouteOf(rename.name());
    const auto to = flow.RouteOf(rename.to());
    if (from.size() != 2) wholes.insert(from.size() == 1 ? from[0] : std::nullopt);
    if (from.size() > 1) parents.insert(from[0]);
    const bool has_only_names = from.size() == 1 && to.size() == 1 && from[0] && to[0];
    if (columns && (!has_only_names || std::ranges::count(*columns, *to[0]) > 0)) columns.reset();
    if (!columns) continue;
    const size_t place = std::ranges::find(*flow.columns(), *from[0]) - flow.columns()->begin();
    if (place < columns->size()) (*columns)[place] = *to[0];
  }
  const bool may_overlap =
      renames.size() > 1 && std::ranges::any_of(parents, [&](const auto& name) {
        return wholes.contains(name) || wholes.contains(std::nullopt);
      });
  for (int i = 0; i < renames.size(); ++i) {
    const Shape value = may_overlap ? Shape() : moved[i];
    record = flow.With(record, renames[i].to(), value, value.is_sure);
  }
  flow.Become(record);
  flow.columns() = std::move(columns);
}

}  // namespace sluice
