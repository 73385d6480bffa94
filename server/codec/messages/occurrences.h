// Taking wire bytes apart. Each function that takes an `end` returns the place after what it read,
// or null if that is malformed or cut short.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "base/bytes.h"
#include "base/utf8.h"
#include "codec/messages/types.h"

namespace sluice {

inline absl::string_view Between(const char* begin, const char* end) {
  return {begin, static_cast<size_t>(end - begin)};
}

[[gnu::always_inline]] inline const char* SkipVarint(const char* at, const char* end) {
  if (at < end && static_cast<uint8_t>(*at) < 0x80) return at + 1;
  if (end - at >= 8) {
    if (const uint64_t last = ~LoadAt<uint64_t>(at) & kTopBits; last != 0)
      return at + std::countr_zero(last) / 8 + 1;
  }
  for (size_t i = 0; i < kMaxVarintBytes && at < end; ++i) {
    if (static_cast<uint8_t>(*at++) < 0x80) return at;
  }
  return nullptr;
}

// A tag or a length, which has at most five bytes.
[[gnu::always_inline]] inline const char* TakeShortVarint(const char* at, const char* end,
                                                          uint64_t& number) {
  if (at == end) [[unlikely]]
    return nullptr;
  number = static_cast<uint8_t>(*at++);
  if (number < 0x80) [[likely]]
    return at;
  number &= 0x7F;
  for (int shift = 7; shift < 35 && at < end; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    number |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return at;
  }
  return nullptr;
}

// A length and that many bytes. It moves `at` to the first of them.
[[gnu::always_inline]] inline const char* SkipDelimited(const char*& at, const char* end) {
  uint64_t size = 0;
  at = TakeShortVarint(at, end, size);
  return at == nullptr || size > static_cast<size_t>(end - at) ? nullptr : at + size;
}

inline const char* SkipFixed(const char* at, const char* end, ptrdiff_t size) {
  return end - at < size ? nullptr : at + size;
}

// Takes the rest of a validated group, and returns it without its end tag.
inline absl::string_view TakeGroup(const char*& at);

// Takes a validated element, and returns it without its length.
inline absl::string_view TakeElement(WireType type, const char*& at) {
  const char* const begin = at;
  switch (type) {
    case WireType::kBytes:
      return ReadPart(at);
    case WireType::kStartGroup:
      return TakeGroup(at);
    case WireType::kVarint:
      while (static_cast<uint8_t>(*at++) >= 0x80) continue;
      break;
    default:
      at += type == WireType::kFixed32 ? 4 : 8;
  }
  return Between(begin, at);
}

inline absl::string_view TakeGroup(const char*& at) {
  for (const char* const begin = at;;) {
    const char* const end = at;
    const auto type = static_cast<WireType>(ReadVarint(at) & 7);
    if (type == WireType::kEndGroup) return Between(begin, end);
    TakeElement(type, at);
  }
}

// Visits the elements in the validated occurrences of a repeated field.
template <typename Visit>
void ForEachElement(const FieldType& field, absl::string_view occurrences, Visit visit) {
  const WireType type = WireTypeOf(field.kind);
  for (const char* at = occurrences.data(); at != occurrences.end();) {
    if (static_cast<WireType>(ReadVarint(at) & 7) == type) {
      visit(TakeElement(type, at));
      continue;
    }
    const absl::string_view packed = ReadPart(at);
    for (const char* next = packed.data(); next != packed.end();) visit(TakeElement(type, next));
  }
}

}  // namespace sluice
