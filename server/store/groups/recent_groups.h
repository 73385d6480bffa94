#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/allocator.h"
#include "base/bytes.h"
#include "record/column.h"

namespace sluice {

// Remembers the groups of keys by how those were spelled, which spares encoding them. Each spelling
// has two places, which others may take.
class RecentGroups {
 public:
  // For a key whose parts are scalars, and are short.
  class Spelling {
   public:
    static constexpr size_t kMostParts = 3;

    // False if the key is no such one.
    [[gnu::always_inline]] bool Read(std::span<const Column> parts, Row row) {
      words_ = {};
      for (const Column& part : parts) {
        const Value value = part[row];
        const absl::string_view text = value.is_binary() ? "" : value.text();
        if (text.size() > 16 || value.is_container() || (text.size() > 8 && parts.size() > 1))
          return false;
        if (value.is_binary() && value.exponent() != 0) return false;
        auto [first, last] = text.empty() ? std::array<uint64_t, 2>() : LoadTwoWords(text);
        if (value.is_binary()) first = value.coefficient();
        if (parts.size() > 1) last = words_[1];
        words_ = {words_[0] << 16 | text.size() << 8 | static_cast<uint64_t>(value.kind()), first,
                  last, words_[2]};
      }
      return true;
    }

   private:
    friend class RecentGroups;

    std::array<uint64_t, 4> words_;
  };

  // Makes it fit so many groups, if they are few. False if they aren't.
  bool Fit(size_t groups) {
    constexpr size_t kMostGroups = 4096;
    const size_t size =
        groups > kMostGroups ? 0 : std::bit_ceil(std::min(16 * groups + 16, 4 * kMostGroups));
    if (size == 0 || size > places_.size()) places_ = Vector<Place>(size);
    mask_ = places_.size() - 1;
    return size > 0;
  }
  void Clear() { places_ = Vector<Place>(); }

  // Null if it isn't known.
  [[gnu::always_inline]] char* Find(const Spelling& key) {
    const size_t place = PlaceOf(key);
    if (places_[place].Has(key)) [[likely]]
      return places_[place].group;
    return places_[place ^ 1].Has(key) ? places_[place ^ 1].group : nullptr;
  }
  void Add(const Spelling& key, char* group) {
    const size_t place = PlaceOf(key);
    if (!places_[place].Has(key))
      places_[places_[place].group == nullptr ? place : place ^ 1] = {key, group};
  }

 private:
  struct Place {
    [[gnu::always_inline]] bool Has(const Spelling& other) const {
      uint64_t differences = 0;
      for (size_t i = 0; i < key.words_.size(); ++i) differences |= key.words_[i] ^ other.words_[i];
      return differences == 0;
    }

    Spelling key;
    char* group;
  };

  // Keys that are made to collide only lose the short cut.
  size_t PlaceOf(const Spelling& key) const {
    const auto& [sizes, a, b, c] = key.words_;
    const uint64_t mixed =
        (a + sizes) * 0x9E3779B97F4A7C15 + b * 0xC2B2AE3D27D4EB4F + c * 0x165667B19E3779F9;
    return ((mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15) >> 48 & mask_;
  }

  Vector<Place> places_;
  size_t mask_ = 0;
};

}  // namespace sluice
