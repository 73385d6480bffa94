#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "record/column.h"

namespace sluice {

// Numbers the top-level names that a plan's steps read or write.
class ColumnNumbers {
 public:
  size_t size() const { return numbers_.size(); }
  size_t Add(absl::string_view name) { return numbers_.try_emplace(name, size()).first->second; }
  std::optional<size_t> Find(absl::string_view name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  absl::flat_hash_map<std::string, size_t> numbers_;
};

// What expressions read in place of records, while they are rehearsed on a batch.
struct FieldColumns {
  struct Field {
    // None is unreadable or binary.
    Column values;
    // The same as Expr::NumbersForAll() gives them, for all the rows that are left. Null until
    // then.
    const Value* numbers = nullptr;
  };

  // By their ColumnNumbers.
  std::vector<Field> fields;
  // How many rows the batch has, and how many of them are left.
  size_t size = 0;
  size_t left = 0;
};

}  // namespace sluice
