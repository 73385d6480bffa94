#include "record/fields.h"

#include <algorithm>
#include <bitset>
#include <cstdint>

#include "absl/container/flat_hash_map.h"

namespace sluice {
namespace {

// Every parsed object comes through here and almost none repeats a name, so a name is compared with
// the earlier ones only if a few of its bytes suggest that it was seen.
bool MayRepeatNames(std::span<const Field> fields) {
  constexpr size_t kMaxFields = 64;
  if (fields.size() > kMaxFields) return true;
  std::bitset<256> seen;
  for (size_t i = 0; i < fields.size(); ++i) {
    const absl::string_view name = fields[i].name.text();
    const auto slot =
        static_cast<uint8_t>(name.empty() ? 0
                                          : name.size() * 37 + name.front() * 11L +
                                                name[name.size() / 2] * 5L + name.back());
    if (seen[slot] && std::any_of(fields.data(), &fields[i], [&](const Field& earlier) {
          return earlier.name.text() == name;
        })) {
      return true;
    }
    seen[slot] = true;
  }
  return false;
}

}  // namespace

std::span<Field> MergeRepeatedNames(std::span<Field> fields) {
  if (!MayRepeatNames(fields)) return fields;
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
  if (existing == nullptr && value.is_missing()) return object;
  FieldList fields(object.fields().begin(), object.fields().end());
  if (existing == nullptr) {
    fields.push_back({name, value});
  } else if (Field* place = fields.begin() + (existing - object.fields().data());
             value.is_missing()) {
    fields.erase(place);
  } else {
    place->value = value;
  }
  return Value::Object(fields, arena);
}

}  // namespace sluice
