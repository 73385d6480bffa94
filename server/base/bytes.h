// Short runs of bytes, for which a call of memcpy or memcmp would cost more than the work.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/masked_moves.h"

namespace sluice {

static_assert(std::endian::native == std::endian::little);

// At any alignment.
template <typename T>
T LoadAt(const void* bytes) {
  T value;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  std::memcpy(static_cast<void*>(&value), bytes, sizeof value);
  return value;
}

template <typename T>
char* StoreAt(char* out, const T& value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

template <typename T>
absl::string_view BytesOf(const T& value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// One to eight bytes, with zeros after them.
inline uint64_t LoadShort(absl::string_view bytes) {
  if (HasMaskedMoves()) return LoadMasked(bytes)[0];
  const size_t size = bytes.size();
  // Without a branch, since the size of a number is often chance.
  static constexpr std::array<char, 4> kZeros{};
  const absl::string_view four = size >= 4 ? bytes : absl::string_view(kZeros.data(), 4);
  const auto placed = [&](size_t at) {
    return uint64_t{static_cast<uint8_t>(bytes[at])} << 8 * at;
  };
  return LoadAt<uint32_t>(four.data()) |
         uint64_t{LoadAt<uint32_t>(four.end() - 4)} << 8 * (four.size() - 4) | placed(0) |
         placed(size / 2) | placed(size - 1);
}

// The same for one to sixteen.
inline std::array<uint64_t, 2> LoadTwoWords(absl::string_view bytes) {
  if (HasMaskedMoves()) return LoadMasked(bytes);
  return {LoadShort(bytes.substr(0, 8)), bytes.size() > 8 ? LoadShort(bytes.substr(8)) : 0};
}

// Copies `text` to `out`, and returns the end.
inline char* CopyBytes(absl::string_view text, char* out) {
  const size_t size = text.size();
  if (size - 1 < kMostMaskedBytes && HasMaskedMoves()) [[likely]] {
    CopyMasked(text, out);
    return out + size;
  }
  const auto copy_ends = [&](size_t width) {
    std::memcpy(out, text.data(), width);
    std::memcpy(out + size - width, text.data() + size - width, width);
  };
  if (size > 32) {
    std::memcpy(out, text.data(), size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size > 0) {
    out[0] = text[0];
    out[size / 2] = text[size / 2];
    out[size - 1] = text[size - 1];
  }
  return out + size;
}

[[gnu::always_inline]] inline bool SameBytes(absl::string_view a, absl::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  const auto same_ends = [&]<typename Word>(Word /*type*/) {
    const size_t last = size - sizeof(Word);
    return ((LoadAt<Word>(a.data()) ^ LoadAt<Word>(b.data())) |
            (LoadAt<Word>(a.data() + last) ^ LoadAt<Word>(b.data() + last))) == 0;
  };
  if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
  if (size >= 8) return same_ends(uint64_t{});
  if (size >= 4) return same_ends(uint32_t{});
  return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

inline constexpr size_t kMaxVarintBytes = 10;

// Seven bits a byte, as in protobuf. Returns the end.
inline char* WriteVarint(uint64_t number, char* out) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

// Reads what WriteVarint() wrote, and moves past it. It checks nothing.
inline uint64_t ReadVarint(const char*& at) {
  uint64_t number = static_cast<uint8_t>(*at++);
  if (number < 0x80) [[likely]]
    return number;
  number &= 0x7F;
  for (int shift = 7;; shift += 7) {
    const auto byte = static_cast<uint8_t>(*at++);
    number |= static_cast<uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80) return number;
  }
}

// Reads what Buffer::AppendPart() wrote, likewise.
inline absl::string_view ReadPart(const char*& at) {
  const size_t size = ReadVarint(at);
  return {std::exchange(at, at + size), size};
}

// A view, and what keeps its bytes alive.
struct SharedBytes {
  static SharedBytes Of(std::string text) {
    auto owner = std::make_shared<const std::string>(std::move(text));
    return {owner, *owner};
  }

  std::shared_ptr<const void> owner;
  absl::string_view view;
};

}  // namespace sluice
