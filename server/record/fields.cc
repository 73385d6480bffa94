#include "record/fields.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace sluice {

const Field* FindRepeatedName(std::span<const Field> fields) {
  constexpr size_t kManyFields = 256;
  if (fields.size() > kManyFields) {
    absl::flat_hash_set<absl::string_view> names(fields.size());
    const auto found = std::ranges::find_if(
        fields, [&](const Field& field) { return !names.insert(field.name.text()).second; });
    return found == fields.end() ? nullptr : &*found;
  }
  NameFilter names;
  for (const Field& field : fields) {
    const auto is_same = [&](const Field& earlier) {
      return SameBytes(earlier.name.text(), field.name.text());
    };
    if (!names.IsSurelyNew(field.name.text()) && std::any_of(fields.data(), &field, is_same))
      return &field;
  }
  return nullptr;
}

void SortByName(std::span<Field> fields) {
  std::sort(fields.begin(), fields.end(), [](const Field& a, const Field& b) {
    const absl::string_view x = a.name.text();
    const absl::string_view y = b.name.text();
    return !x.empty() && !y.empty() && x[0] != y[0]
               ? static_cast<uint8_t>(x[0]) < static_cast<uint8_t>(y[0])
               : x < y;
  });
}

std::span<Field> MergeRepeatedNames(std::span<Field> fields) {
  if (FindRepeatedName(fields) == nullptr) return fields;
  absl::flat_hash_map<absl::string_view, size_t> places;
  places.reserve(fields.size());
  for (const Field& field : fields) {
    const auto [place, is_new] = places.try_emplace(field.name.text(), places.size());
    if (is_new) fields[place->second].name = field.name;
    fields[place->second].value = field.value;
  }
  return fields.first(places.size());
}

Value WithField(Value object, Value name, Value value, Arena& arena) {
  const Field* existing = object.FindField(name.text());
  if (existing == nullptr) {
    const Field added{name, value};
    return value.is_missing() ? object : object.Extended({&added, 1}, arena);
  }
  const std::span<const Field> old = object.fields();
  Field* const fields = Value::RoomForFields(old.size(), arena);
  Field* end = std::uninitialized_copy(old.data(), existing, fields);
  if (!value.is_missing()) new (end++) Field{existing->name, value};
  return object.ChangedInRoom(
      {fields, std::uninitialized_copy(existing + 1, old.data() + old.size(), end)});
}

}  // namespace sluice
