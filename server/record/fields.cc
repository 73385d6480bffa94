#include "record/fields.h"

#include <endian.h>

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace sluice {
namespace {

// Names come in any order, so a sort's branches can't be predicted. This has none: it counts the
// names before each. False, with nothing moved, if there are many or two start with the same bytes.
bool SortFewByPrefix(std::span<Field> fields) {
  constexpr size_t kFew = 24;
  if (fields.size() > kFew) return false;
  std::array<uint64_t, kFew> prefixes;
  for (size_t i = 0; i < fields.size(); ++i) {
    const absl::string_view name = fields[i].name.text();
    prefixes[i] = name.empty() ? 0 : be64toh(LoadShort(name.substr(0, sizeof(uint64_t))));
  }
  std::array<uint8_t, kFew> order;
  uint32_t taken = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    size_t rank = 0;
    for (size_t j = 0; j < fields.size(); ++j) rank += prefixes[j] < prefixes[i] ? 1 : 0;
    order[rank] = i;
    taken |= 1U << rank;
  }
  if (taken != (1U << fields.size()) - 1) return false;
  const absl::InlinedVector<Field, kFew> before(fields.begin(), fields.end());
  for (size_t i = 0; i < fields.size(); ++i) fields[i] = before[order[i]];
  return true;
}

}  // namespace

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
  if (fields.size() <= 1 || SortFewByPrefix(fields)) return;
  std::ranges::sort(fields, {}, [](const Field& field) { return field.name.text(); });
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
