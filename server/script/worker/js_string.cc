#include "script/worker/js_string.h"

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace sluice::script {
namespace {

constexpr size_t kBlock = 16;

// Copies a block of characters if all are ASCII. The compiler makes vector instructions of this.
template <typename From, typename To>
bool CopyAsciiBlock(const From* from, To* to) {
  constexpr uint64_t kHighBits = sizeof(From) == 1 ? 0x8080808080808080 : 0xFF80FF80FF80FF80;
  std::array<From, kBlock> block{};
  std::array<uint64_t, sizeof block / sizeof(uint64_t)> words{};
  std::memcpy(block.data(), from, sizeof block);
  std::memcpy(words.data(), from, sizeof block);
  uint64_t bits = 0;
  for (const uint64_t word : words) bits |= word;
  if ((bits & kHighBits) != 0) return false;
  for (size_t i = 0; i < kBlock; ++i) to[i] = static_cast<To>(block[i]);
  return true;
}

// Returns the length of `to`. `convert_one` moves both positions past one code point.
template <typename From, typename To, typename ConvertOne>
size_t Convert(const From* from, size_t size, To* to, ConvertOne convert_one) {
  size_t read = 0;
  size_t written = 0;
  while (read < size) {
    if (size - read >= kBlock && CopyAsciiBlock(from + read, to + written)) {
      read += kBlock;
      written += kBlock;
      continue;
    }
    for (const size_t end = std::min(size, read + kBlock); read < end;) convert_one(read, written);
  }
  return written;
}

}  // namespace

String NewString(std::string_view utf8) {
  const auto* from = reinterpret_cast<const uint8_t*>(utf8.data());
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would be filled with zeros first.
  const auto buffer = std::make_unique_for_overwrite<JSChar[]>(utf8.size());
  JSChar* to = buffer.get();
  const size_t length = Convert(from, utf8.size(), to, [&](size_t& read, size_t& written) {
    UChar32 code_point = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): inside ICU's macro.
    U8_NEXT_OR_FFFD(from, read, utf8.size(), code_point);
    U16_APPEND_UNSAFE(to, written, code_point);
  });
  return Own(JSStringCreateWithCharacters(to, length));
}

std::string_view ToUtf8(JSStringRef string, std::string& buffer) {
  const size_t size = JSStringGetLength(string);
  const JSChar* from = JSStringGetCharactersPtr(string);
  if (buffer.size() < 3 * size) buffer.resize(3 * size);
  char* to = buffer.data();
  return {to, Convert(from, size, to, [&](size_t& read, size_t& written) {
            UChar32 code_point = 0;
            U16_NEXT_OR_FFFD(from, read, size, code_point);
            U8_APPEND_UNSAFE(to, written, code_point);
          })};
}

}  // namespace sluice::script
