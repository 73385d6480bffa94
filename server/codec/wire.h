// Protobuf's wire format, for formats that read and write it without building messages.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "base/buffer.h"

namespace sluice {

enum class WireType : uint8_t { kVarint, kFixed64, kBytes, kStartGroup, kEndGroup, kFixed32 };

constexpr uint32_t WireTag(uint32_t field, WireType type) {
  return field << 3 | static_cast<uint32_t>(type);
}

// Each of these takes something from the front of `rest`, and is false if that is cut short.

[[gnu::always_inline]] inline bool TakeVarint(absl::string_view& rest, uint64_t& number) {
  number = 0;
  for (size_t i = 0; i < rest.size() && i < kMaxVarintBytes; ++i) {
    number |= static_cast<uint64_t>(rest[i] & 0x7F) << 7 * i;
    if ((rest[i] & 0x80) != 0) continue;
    rest = {rest.data() + i + 1, rest.size() - i - 1};
    return true;
  }
  return false;
}

// A length, and that many bytes.
[[gnu::always_inline]] inline bool TakeBytes(absl::string_view& rest, absl::string_view& bytes) {
  // Protobuf refuses a longer length, even if zeros pad it, so it must not be passed on.
  constexpr size_t kMaxLengthBytes = 5;
  const size_t before = rest.size();
  uint64_t size = 0;
  if (!TakeVarint(rest, size) || size > rest.size() || before - rest.size() > kMaxLengthBytes)
    return false;
  bytes = {rest.data(), size};
  rest = {rest.data() + size, rest.size() - size};
  return true;
}

// The same after the one byte `tag`.
[[gnu::always_inline]] inline bool TakeTagged(absl::string_view& rest, uint32_t tag,
                                              absl::string_view& bytes) {
  if (rest.empty() || static_cast<uint8_t>(rest.front()) != tag) return false;
  rest = {rest.data() + 1, rest.size() - 1};
  return TakeBytes(rest, bytes);
}

// Any field, with its tag.
bool SkipField(absl::string_view& rest);

// Puts the length of what follows `begin` in the byte before it, moving that to make room.
void SetLongLength(size_t begin, Buffer& out);

// Appends a field whose length isn't known until `write` has appended its
// bytes. Returns what that does.
template <typename Write>
auto AppendNested(uint32_t tag, Buffer& out, Write write) {
  out.Commit(WriteVarint(tag, out.Reserve(kMaxVarintBytes + 1)) + 1);
  const size_t begin = out.size();
  auto result = write();
  if (const size_t size = out.size() - begin; size < 0x80) {
    out.data()[begin - 1] = static_cast<char>(size);
  } else {
    SetLongLength(begin, out);
  }
  return result;
}

}  // namespace sluice
