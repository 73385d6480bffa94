#pragma once

#include <cstddef>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "record/arena.h"

namespace sluice {

// Numbers distinct keys from 0, in the order in which they first appear.
class KeyNumbers {
 public:
  size_t size() const { return numbers_.size(); }
  // The memory that it takes.
  size_t bytes() const {
    return keys_.bytes() + numbers_.capacity() * (sizeof(Map::value_type) + 1);
  }

  std::optional<size_t> Find(absl::string_view key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  // The key's number, which is the size() before the call if the key is new.
  size_t Insert(absl::string_view key) {
    const size_t next = size();
    return numbers_
        .lazy_emplace(key, [&](const auto& construct) { construct(keys_.Copy(key), next); })
        ->second;
  }

  void Clear() {
    Map().swap(numbers_);
    keys_.Release();
  }

 private:
  using Map = absl::flat_hash_map<absl::string_view, size_t>;

  Arena keys_;
  Map numbers_;
};

}  // namespace sluice
