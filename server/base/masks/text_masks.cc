#include "base/masks/text_masks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/masks/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/masks/text_masks.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include "base/masks/window-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

size_t CopyBeyondAscii(absl::string_view text, char* out) {
  size_t size = 0;
  uint64_t before = 0;
  ForEachWindow(text, 0,
                [&](const Window& window, size_t /*at*/, size_t /*size*/) HWY_ATTR
                __attribute__((always_inline)) {
                  const uint64_t high = window.Within(0x80, 0x80);
                  window.CopyTo(out + size);
                  size += (high | std::exchange(before, high) >> 63) != 0 ? 64 : 0;
                });
  return size;
}

// Tries the places where the first and the last byte fit, while those are few.
size_t FindText(absl::string_view text, absl::string_view part) {
  if (part.empty()) return 0;
  size_t at = 0;
  for (size_t compared = 0; at + part.size() + 63 <= text.size() && compared <= 4 * at + 1024;
       at += 64) {
    uint64_t places = Window(text, at).Equal(part.front()) &
                      Window(text, at + part.size() - 1).Equal(part.back());
    for (; places != 0; places &= places - 1, compared += part.size()) {
      const size_t place = at + std::countr_zero(places);
      if (std::memcmp(text.data() + place, part.data(), part.size()) == 0) return place;
    }
  }
  const void* found = memmem(text.data() + at, text.size() - at, part.data(), part.size());
  return found == nullptr ? absl::string_view::npos : static_cast<const char*>(found) - text.data();
}

size_t FindEach(absl::string_view text, char byte, uint16_t* offsets) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); at += 64) {
    uint64_t found = Window(text, at).Equal(byte) & Before(text.size() - at);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // Without a branch for each.
    const hn::FixedTag<uint16_t, 32> tag;
    for (const size_t half : {0, 32}) {
      const auto some = static_cast<uint32_t>(found >> half);
      const __m512i places =
          hn::Add(hn::Iota(tag, 0), hn::Set(tag, static_cast<uint16_t>(at + half))).raw;
      _mm512_mask_storeu_epi16(offsets + count, Before(std::popcount(some)),
                               _mm512_mask_compress_epi16(places, some, places));
      count += std::popcount(some);
    }
#else
    for (; found != 0; found &= found - 1) offsets[count++] = at + std::countr_zero(found);
#endif
  }
  return count;
}

size_t FlipAsciiCase(absl::string_view text, char first, char* out, uint16_t* others) {
  const hn::CappedTag<uint8_t, 64> tag;
  size_t count = 0;
  for (size_t at = 0; at < text.size(); at += 64) {
    const Window window(text, at);
    for (size_t lane = 0; lane < 64; lane += hn::Lanes(tag)) {
      const auto bytes = hn::LoadU(tag, window.bytes() + lane);
      const auto is_letter = hn::Lt(hn::Sub(bytes, hn::Set(tag, first)), hn::Set(tag, 26));
      hn::StoreU(hn::Xor(bytes, hn::IfThenElseZero(is_letter, hn::Set(tag, 0x20))), tag,
                 reinterpret_cast<uint8_t*>(out) + at + lane);
    }
    uint64_t leads = window.Within(0xC0, 0x40) & ~window.Within(0xE3, 7);
    for (; leads != 0; leads &= leads - 1) others[count++] = at + std::countr_zero(leads);
  }
  return count;
}

LineSurvey CountLineEnds(absl::string_view text) {
  LineSurvey survey{};
  uint64_t return_carry = 0;
  for (size_t at = 0; at <= text.size(); at += 64) {
    const Window window(text, at);
    const uint64_t feeds = window.Equal('\n');
    const uint64_t returns = window.Equal('\r');
    survey.line_feeds += std::popcount(feeds);
    survey.lone_returns +=
        std::popcount((returns << 1 | std::exchange(return_carry, returns >> 63)) & ~feeds);
  }
  return survey;
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

size_t CopyBeyondAscii(absl::string_view text, char* out) {
  return BEST_VERSION(CopyBeyondAscii)(text, out);
}

size_t FindText(absl::string_view text, absl::string_view part) {
  return BEST_VERSION(FindText)(text, part);
}

size_t FindEach(absl::string_view text, char byte, uint16_t* offsets) {
  return BEST_VERSION(FindEach)(text, byte, offsets);
}

size_t FlipAsciiCase(absl::string_view text, char first, char* out, uint16_t* others) {
  return BEST_VERSION(FlipAsciiCase)(text, first, out, others);
}

LineSurvey CountLineEnds(absl::string_view text) { return BEST_VERSION(CountLineEnds)(text); }

}  // namespace sluice
#endif
