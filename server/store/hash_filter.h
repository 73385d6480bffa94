#pragma once

#include <cstddef>
#include <cstdint>

#include "base/allocator.h"

namespace sluice {

// A Bloom filter that takes a byte for each hash, and one read of memory for a look-up. About one
// in thirty of the hashes that it lacks pass for its own.
class HashFilter {
 public:
  // One that may have any hash.
  HashFilter() = default;
  explicit HashFilter(size_t hashes) : words_(hashes / sizeof(uint64_t) + 1) {}

  void Add(uint64_t hash) {
    if (!words_.empty()) words_[PlaceOf(hash)] |= BitsOf(hash);
  }
  bool MayHave(uint64_t hash) const {
    return words_.empty() || (words_[PlaceOf(hash)] & BitsOf(hash)) == BitsOf(hash);
  }

 private:
  size_t PlaceOf(uint64_t hash) const { return (hash >> 32) * words_.size() >> 32; }
  static uint64_t BitsOf(uint64_t hash) {
    uint64_t bits = 0;
    for (const int shift : {0, 6, 12, 18}) bits |= uint64_t{1} << (hash >> shift & 63);
    return bits;
  }

  Vector<uint64_t> words_;
};

}  // namespace sluice
