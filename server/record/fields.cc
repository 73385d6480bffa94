#include "record/fields.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace sluice {
namespace {

// Almost no object repeats a name, and for a small one comparing them all is cheaper than hashing.
bool MayRepeatNames(std::span<const Field> fields) {
  constexpr size_t kFewFields = 24;
  return fields.size() > kFewFields || std::ranges::any_of(fields, [&](const Field& field) {
           return std::any_of(fields.data(), &field, [&](const Field& earlier) {
             return earlier.name.text() == field.name.text();
           });
         });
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
  if (existing == nullptr) {
    const Field added{name, value};
    return value.is_missing() ? object : object.Extended({&added, 1}, arena);
  }
  FieldList fields(object.fields().begin(), object.fields().end());
  if (Field* place = fields.begin() + (existing - object.fields().data()); value.is_missing()) {
    fields.erase(place);
  } else {
    place->value = value;
  }
  return Value::Object(fields, arena);
}

}  // namespace sluice
