#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// The names that a schema gives to some numbers. It must outlive its values, packed or not, and
// is immutable once it has all its names.
class Enumeration {
 public:
  // `name` must outlive it. It will get about `size` names.
  Enumeration(absl::string_view name, size_t size) : name_(name), dense_(2 * size) {}
  Enumeration(const Enumeration&) = delete;
  Enumeration& operator=(const Enumeration&) = delete;

  // `name` is plain text, and must outlive it. Of several for one number, the first is the value's
  // own, and the others are aliases.
  void Add(absl::string_view name, int32_t number, Arena& arena);

  absl::string_view name() const { return name_; }
  // With the aliases, in order.
  std::vector<std::string> Names() const;

  // These two give missing if it has no such value.
  Value Find(int32_t number) const {
    if (static_cast<uint32_t>(number) < dense_.size()) return dense_[number];
    const auto found = sparse_.find(number);
    return found == sparse_.end() ? Value() : found->second;
  }
  Value Find(absl::string_view name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? Value() : found->second;
  }

  // A number without a name stays a number.
  Value ValueOf(int32_t number, Arena& arena) const {
    const Value named = Find(number);
    return named.is_missing() ? Value::Enum(Value::Integer(number, arena), *this, number, arena)
                              : named;
  }

 private:
  const absl::string_view name_;
  std::vector<Value> dense_;
  absl::flat_hash_map<int32_t, Value> sparse_;
  absl::flat_hash_map<absl::string_view, Value> by_name_;
};

// What stands for `value` in an order: an enum's number, as a binary one, or else itself.
inline Value Ordinal(Value value) {
  return value.is_enum() ? Value::Binary(value.enum_number()) : value;
}

// Whether `value` is an enum, or has one in its decoded parts.
bool HoldsEnum(Value value);
// `value`, with each of those Bare().
Value WithoutEnums(Value value, Arena& arena);

}  // namespace sluice
