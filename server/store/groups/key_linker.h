#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "store/key_map.h"

namespace sluice {

// Sets of keys that were seen together, transitively: a union-find.
class KeyLinker {
 public:
  // The key's number. A new key is a set of its own.
  size_t Add(absl::string_view key) {
    const size_t number = numbers_.Number(key);
    if (number == parents_.size()) parents_.push_back(number);
    return number;
  }

  void Link(size_t a, size_t b) {
    const size_t first = SetOf(a);
    const size_t second = SetOf(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

  // The same for all keys of one set.
  size_t SetOf(size_t number) {
    while (parents_[number] != number) number = parents_[number] = parents_[parents_[number]];
    return number;
  }

 private:
  KeyMap numbers_;
  Vector<size_t> parents_;
};

}  // namespace sluice
