// Building objects from other objects.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

using FieldList = absl::InlinedVector<Field, 32, ChargedAllocator<Field>>;
using ValueList = absl::InlinedVector<Value, 16, ChargedAllocator<Value>>;

// Tells quickly that the names of one object differ, as they almost always do.
class NameFilter {
 public:
  // False if it may have been given that name before.
  bool IsSurelyNew(absl::string_view name) {
    const size_t size = name.size();
    uint64_t mixed = size;
    if (size >= 8) {
      mixed += LoadAt<uint64_t>(name.data()) * 31 + std::rotl(LoadAt<uint64_t>(name.end() - 8), 29);
    } else if (size >= 4) {
      mixed += uint64_t{LoadAt<uint32_t>(name.data())} << 29 ^
               uint64_t { LoadAt<uint32_t>(name.end() - 4) } << 3;
    } else if (size > 0) {
      mixed += name[0] * 0x100 + name[size / 2] * 0x10000 + name[size - 1] * 0x1000000;
    }
    mixed = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15;
    uint64_t& word = bits_[mixed >> 60];
    const uint64_t bits = uint64_t{1} << (mixed >> 54 & 63) | uint64_t{1} << (mixed >> 48 & 63);
    return (std::exchange(word, word | bits) & bits) != bits;
  }

 private:
  std::array<uint64_t, 16> bits_{};
};

void SortByName(std::span<Field> fields);

// The first field whose name an earlier one has, or null.
const Field* FindRepeatedName(std::span<const Field> fields);

// Leaves one field of each name, in the place of the first and with the value of the last, as
// JavaScript, Python and jq do. Returns the part of `fields` that is left.
std::span<Field> MergeRepeatedNames(std::span<Field> fields);

// `object` with its field `name` overwritten in place, added last, or, if `value` is missing,
// removed. A null or missing `object` counts as empty.
Value WithField(Value object, Value name, Value value, Arena& arena);

// An array or object, with what `change` gives for each element or field's value.
template <typename Change>
Value WithEachPart(Value container, Arena& arena, Change change) {
  if (container.is_array()) {
    ValueList items;
    for (const Value item : container.items()) items.push_back(change(item));
    return Value::Array(items, arena);
  }
  FieldList fields;
  for (const Field& field : container.fields()) fields.push_back({field.name, change(field.value)});
  return container.Changed(fields, arena);
}

}  // namespace sluice
