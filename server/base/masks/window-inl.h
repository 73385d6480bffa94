// What the passes share. It is included once for each instruction set.
#if defined(SLUICE_BASE_MASKS_WINDOW_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SLUICE_BASE_MASKS_WINDOW_INL_H
#undef SLUICE_BASE_MASKS_WINDOW_INL_H
#else
#define SLUICE_BASE_MASKS_WINDOW_INL_H
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstring>

#include "absl/strings/string_view.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// 64 bytes of a text. Past its end they are zeros.
class Window {
 public:
  HWY_INLINE Window(absl::string_view text, size_t at)
      : bytes_(reinterpret_cast<const uint8_t*>(text.data()) + at) {
    if (text.size() - at >= 64) [[likely]]
      return;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    // It doesn't touch what is masked, and one store is quicker to load again than a copy's many.
    const hn::FixedTag<uint8_t, 64> tag;
    hn::StoreU(hn::MaskedLoad(hn::FirstN(tag, text.size() - at), tag, bytes_), tag, padded_.data());
#else
    padded_.fill(0);
    if (at < text.size()) std::memcpy(padded_.data(), bytes_, text.size() - at);
#endif
    bytes_ = padded_.data();
  }

  // The bytes that are `first`, or one of the `count` from it, once `set_bits` are set in them.
  HWY_INLINE uint64_t Within(uint8_t first, uint8_t count, uint8_t set_bits = 0) const {
    const hn::CappedTag<uint8_t, 64> tag;
    uint64_t mask = 0;
    for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
      const auto bytes = hn::Or(hn::LoadU(tag, bytes_ + at), hn::Set(tag, set_bits));
      uint64_t bits = 0;
      hn::StoreMaskBits(tag,
                        count == 1
                            ? hn::Eq(bytes, hn::Set(tag, first))
                            : hn::Lt(hn::Sub(bytes, hn::Set(tag, first)), hn::Set(tag, count)),
                        reinterpret_cast<uint8_t*>(&bits));
      mask |= bits << at;
    }
    return mask;
  }

  HWY_INLINE uint64_t Equal(uint8_t byte) const { return Within(byte, 1); }
  HWY_INLINE void CopyTo(char* out) const {
    const hn::CappedTag<uint8_t, 64> tag;
    for (size_t at = 0; at < 64; at += hn::Lanes(tag))
      hn::StoreU(hn::LoadU(tag, bytes_ + at), tag, reinterpret_cast<uint8_t*>(out) + at);
  }
  // Copies the `kept` bytes, and returns their end. It writes up to 64 in all.
  HWY_INLINE char* CopySome(uint64_t kept, char* out) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    _mm512_storeu_si512(out, _mm512_maskz_compress_epi8(kept, _mm512_loadu_si512(bytes_)));
    return out + std::popcount(kept);
#else
    // For each choice of eight bytes, their places.
    static constexpr auto kPlaces = [] {
      std::array<uint64_t, 256> places{};
      for (size_t choice = 1; choice < places.size(); ++choice)
        places[choice] = places[choice & (choice - 1)] << 8 | std::countr_zero(choice);
      return places;
    }();
    const hn::CappedTag<uint8_t, 8> tag;
    for (size_t at = 0; at < 64; at += hn::Lanes(tag)) {
      const size_t choice = kept >> at & ((1 << hn::Lanes(tag)) - 1);
      const auto places = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(&kPlaces[choice]));
      hn::StoreU(hn::TableLookupBytes(hn::LoadU(tag, bytes_ + at), places), tag,
                 reinterpret_cast<uint8_t*>(out));
      out += std::popcount(choice);
    }
    return out;
#endif
  }
  HWY_INLINE const uint8_t* bytes() const { return bytes_; }

 private:
  const uint8_t* bytes_;
  std::array<uint8_t, 64> padded_;
};

// The bytes of a window that stand before `end`.
HWY_INLINE uint64_t Before(size_t end) {
  return end < 64 ? (uint64_t{1} << end) - 1 : ~uint64_t{0};
}

// Each bit is whether an odd number of bits up to it are set.
HWY_INLINE uint64_t Parity(uint64_t bits) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  const hn::FixedTag<uint64_t, 2> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, ~uint64_t{0})));
#else
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// Calls `visit(window, at, size)` for each window from `at` on. For the full ones, `size` is a
// constant.
template <typename Visit>
HWY_INLINE void ForEachWindow(absl::string_view text, size_t at, Visit visit) {
  for (; at + 64 <= text.size(); at += 64) visit(Window({text.data() + at, 64}, 0), at, 64);
  if (at < text.size()) visit(Window(text, at), at, text.size() - at);
}

}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
