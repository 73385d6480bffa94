// Three passes, none of which has a branch that depends on the text. The first gives each byte a
// class. The second works out what each byte is part of, with one bit for each and 512 at a time.
// The third copies what is kept.

#include "record/json/split_lines.h"

#include "base/avx512.h"

#ifndef __x86_64__

bool sluice::SplitLines::Split(absl::string_view /*lines*/) { return false; }

#else

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "absl/strings/ascii.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"

namespace sluice::splitting {
namespace {

// Those from kZero on make up *words*, which are what stands for a value outside strings.
enum ByteClass : uint8_t {
  kComma,
  kQuote,
  kLineFeed,
  kControl,
  kColon,
  kSpace,
  kArrayStart,
  kOtherBracket,
  kZero,
  kOtherDigit,
  kPoint,
  kMinus,
  kBackslash,
  kEscapeLetter,
  kBeyondAscii,
  kOther,
};
constexpr size_t kClassBits = 4;

// DEL counts as beyond ASCII, so that it can stand for all after it.
constexpr auto kClasses = [] {
  std::array<ByteClass, 256> classes{};
  for (size_t byte = 0; byte < classes.size(); ++byte)
    classes[byte] = byte < ' ' ? kControl : (byte < 127 ? kOther : kBeyondAscii);
  const auto set = [&](absl::string_view bytes, ByteClass own) {
    for (const char byte : bytes) classes[byte] = own;
  };
  set(",", kComma);
  set("\"", kQuote);
  set("\n", kLineFeed);
  set(":", kColon);
  set(" ", kSpace);
  set("[", kArrayStart);
  set("]{}", kOtherBracket);
  set("0", kZero);
  set("123456789", kOtherDigit);
  set(".", kPoint);
  set("-", kMinus);
  set("\\", kBackslash);
  set("/bfnrt", kEscapeLetter);
  return classes;
}();

bool IsInWord(char byte) { return kClasses[static_cast<uint8_t>(byte)] >= kZero; }

// A bit for each of 512 bytes.
using Bits = __m512i;
constexpr size_t kWordsOfBits = 8;

// What one operation on bits passes on to the next 512.
class Carry {
 public:
  // The bytes that follow one of `bits`.
  [[gnu::always_inline]] WITH_AVX512 Bits After(Bits bits) {
    const Bits words_before = _mm512_alignr_epi64(bits, last_, kWordsOfBits - 1);
    last_ = bits;
    return _mm512_shldi_epi64(bits, words_before, 1);
  }

  // Adding its first bit clears a run of ones, and sets the bit after it.
  [[gnu::always_inline]] WITH_AVX512 Bits Sum(Bits a, Bits b) {
    const Bits sums = _mm512_add_epi64(a, b);
    const unsigned overflows = _mm512_cmplt_epu64_mask(sums, a);
    const unsigned full = _mm512_cmpeq_epi64_mask(sums, ~Bits{});
    const unsigned carries = ((overflows << 1 | bit_) + full) ^ full;
    bit_ = carries >> kWordsOfBits;
    return _mm512_mask_sub_epi64(sums, carries, sums, ~Bits{});
  }

  // Each bit is whether an odd number of bits up to it are set.
  [[gnu::always_inline]] WITH_AVX512 Bits Parity(Bits bits) {
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2) bits ^= _mm512_slli_epi64(bits, shift);
    unsigned odd = unsigned{_mm512_movepi64_mask(bits)} << 1 | bit_;
#pragma GCC unroll 4
    for (size_t shift = 1; shift <= kWordsOfBits; shift *= 2) odd ^= odd << shift;
    bit_ = odd >> kWordsOfBits & 1;
    return _mm512_mask_xor_epi64(bits, odd, bits, ~Bits{});
  }

 private:
  Bits last_{};
  unsigned bit_ = 0;
};

// Each has a bit for each byte. The first four start as those of the bytes' classes.
struct Bitmaps {
  static constexpr size_t kCount = 5;

  uint64_t* kept;
  uint64_t* values;
  // Bytes that need a look: see AreHarmless().
  uint64_t* doubts;
  // With the byte after each run, so that they are UTF-8 if and only if the text is.
  uint64_t* beyond_ascii;
  uint64_t* backslashes;
};

// Calls `visit(bytes, number)` for each 64 bytes. Past the end they are zeros.
template <typename Visit>
[[gnu::always_inline]] WITH_AVX512 inline void ForEachWindow(absl::string_view text, Visit visit) {
  const size_t last = text.size() / 64;
  for (size_t number = 0; number < last; ++number)
    visit(_mm512_loadu_si512(text.data() + 64 * number), number);
  visit(_mm512_maskz_loadu_epi8(_bzhi_u64(~uint64_t{0}, text.size() % 64), text.data() + 64 * last),
        last);
}

WITH_AVX512 void Classify(absl::string_view text, size_t words, const Bitmaps& maps) {
  const std::array planes = {maps.kept, maps.values, maps.doubts, maps.beyond_ascii};
  for (uint64_t* plane : planes) _mm512_storeu_si512(plane + words - kWordsOfBits, Bits{});
  const __m512i low = _mm512_loadu_si512(kClasses.data());
  const __m512i high = _mm512_loadu_si512(kClasses.data() + 64);
  ForEachWindow(text, [&](__m512i bytes, size_t number) WITH_AVX512 {
    const __m512i classes =
        _mm512_permutex2var_epi8(low, _mm512_min_epu8(bytes, _mm512_set1_epi8(127)), high);
#pragma GCC unroll 4
    for (size_t bit = 0; bit < kClassBits; ++bit)
      planes[bit][number] = _mm512_test_epi8_mask(classes, _mm512_set1_epi8(1 << bit));
  });
}

// The classes of 512 bytes.
struct Classes {
  // It leaves out the `ignored` bits of the class.
  [[gnu::always_inline]] WITH_AVX512 Bits Are(ByteClass wanted, unsigned ignored = 0) const {
    Bits found = ~Bits{};
#pragma GCC unroll 4
    for (size_t bit = 0; bit < kClassBits; ++bit) {
      if ((ignored >> bit & 1) == 0) found &= (wanted >> bit & 1) != 0 ? planes[bit] : ~planes[bit];
    }
    return found;
  }

  // A std::array would drop their alignment.
  Bits planes[kClassBits];
};

struct Survey {
  bool has_controls_in_strings;
  bool has_doubts;
  bool has_backslashes;
  bool is_ascii;
};

WITH_AVX512 Survey Analyse(size_t words, Bitmaps maps) {
  struct {
    Carry backslash, even_run, odd_run, string, colon, array, text, word, first_digit, lone_zero,
        needs_digit, point, fraction, unusual, beyond_ascii;
  } carry;
  Bits controls{};
  Bits any_doubts{};
  Bits any_backslashes{};
  Bits any_beyond_ascii{};
  for (size_t at = 0; at < words; at += kWordsOfBits) {
    const Classes bytes{{_mm512_loadu_si512(maps.kept + at), _mm512_loadu_si512(maps.values + at),
                         _mm512_loadu_si512(maps.doubts + at),
                         _mm512_loadu_si512(maps.beyond_ascii + at)}};

    // The byte after a run of backslashes is escaped if the run's length is odd.
    const Bits even = _mm512_set1_epi8(0x55);
    const Bits backslashes = bytes.Are(kBackslash);
    const Bits runs = backslashes & ~carry.backslash.After(backslashes);
    const Bits escaped = ~backslashes & ((carry.even_run.Sum(backslashes, runs & even) & ~even) |
                                         (carry.odd_run.Sum(backslashes, runs & ~even) & even));
    const Bits quotes = bytes.Are(kQuote) & ~escaped;
    // With their opening quotes.
    const Bits in_strings = carry.string.Parity(quotes);
    controls |= bytes.Are(kLineFeed, 1) & in_strings;

    const Bits colons = bytes.Are(kColon) & ~in_strings;
    const Bits after_colons = carry.colon.Sum(colons | bytes.Are(kSpace), colons);
    const Bits in_arrays = ~carry.array.Sum(~bytes.Are(kOtherBracket) | in_strings,
                                            bytes.Are(kArrayStart) & ~in_strings);
    const Bits texts = quotes & in_strings & (after_colons | in_arrays);
    const Bits in_texts = carry.text.Sum(in_strings, texts) ^ in_strings;

    const Bits in_words = bytes.Are(kZero, 7) & ~in_strings;
    const Bits starts = in_words & ~carry.word.After(in_words);
    const Bits digits = bytes.Are(kZero, 1);
    const Bits points = bytes.Are(kPoint) & in_words;
    const Bits signs = bytes.Are(kMinus) & in_words;
    const Bits first_digits = starts | carry.first_digit.After(signs);
    // In a word, or just after one, that is no number without an exponent.
    const Bits unusual =
        (bytes.Are(kBackslash, 3) & in_words) | (signs & ~starts) |
        (points & (starts | carry.fraction.Sum(digits, carry.point.After(points)))) |
        (carry.needs_digit.After(points | signs) & ~digits) |
        (carry.lone_zero.After(bytes.Are(kZero) & first_digits) & digits);
    const Bits doubts = (unusual & ~carry.unusual.After(unusual)) |
                        (escaped & ~bytes.Are(kEscapeLetter) & ~bytes.Are(kQuote));
    const Bits beyond_ascii = bytes.Are(kBeyondAscii);

    _mm512_storeu_si512(maps.kept + at, ~(in_texts | in_words) | texts | starts);
    _mm512_storeu_si512(maps.values + at, texts | starts);
    _mm512_storeu_si512(maps.doubts + at, doubts);
    _mm512_storeu_si512(maps.beyond_ascii + at,
                        beyond_ascii | carry.beyond_ascii.After(beyond_ascii));
    _mm512_storeu_si512(maps.backslashes + at, backslashes);
    any_doubts |= doubts;
    any_backslashes |= backslashes;
    any_beyond_ascii |= beyond_ascii;
  }
  const auto has_any = [](Bits bits)
                           WITH_AVX512 { return _mm512_test_epi64_mask(bits, bits) != 0; };
  return {has_any(controls), has_any(any_doubts), has_any(any_backslashes),
          !has_any(any_beyond_ascii)};
}

// These two write up to 128 bytes too many, and return the end.

[[gnu::always_inline]] WITH_AVX512 inline char* CopySome(__m512i bytes, uint64_t kept, char* out) {
  // Unlike the form that fills in zeros, this one waits for no earlier result on a Zen 4.
  _mm512_storeu_si512(out, _mm512_mask_compress_epi8(bytes, kept, bytes));
  return out + std::popcount(kept);
}

[[gnu::always_inline]] WITH_AVX512 inline uint16_t* WriteOffsets(uint64_t bits, size_t window,
                                                                 uint16_t* out) {
  static constexpr auto kPlaces = [] {
    std::array<uint8_t, 64> all{};
    for (size_t i = 0; i < all.size(); ++i) all[i] = i;
    return all;
  }();
  const __m512i all = _mm512_loadu_si512(kPlaces.data());
  const __m512i places = _mm512_mask_compress_epi8(all, bits, all);
  const __m512i base = _mm512_set1_epi16(static_cast<int16_t>(64 * window));
  _mm512_storeu_si512(out, _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places)) | base);
  const int count = std::popcount(bits);
  if (count > 32) [[unlikely]]
    _mm512_storeu_si512(out + 32,
                        _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(places, 1)) | base);
  return out + count;
}

[[gnu::always_inline]] WITH_AVX512 inline uint64_t LineFeedsIn(__m512i bytes) {
  return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\n'));
}

WITH_AVX512 absl::string_view CopySkeleton(absl::string_view text, Bitmaps maps, char* skeleton,
                                           uint16_t* offsets, uint16_t* line_ends) {
  char* end = skeleton;
  ForEachWindow(text, [&](__m512i bytes, size_t number) WITH_AVX512 {
    const uint64_t values = maps.values[number];
    end = CopySome(_mm512_mask_mov_epi8(bytes, values, _mm512_set1_epi8('0')), maps.kept[number],
                   end);
    offsets = WriteOffsets(values | LineFeedsIn(bytes), number, offsets);
  });
  const size_t padding = 64 - text.size() % 64;
  const absl::string_view copy(skeleton, end - skeleton - padding);
  ForEachWindow(copy, [&](__m512i bytes, size_t number) WITH_AVX512 {
    line_ends = WriteOffsets(LineFeedsIn(bytes), number, line_ends);
  });
  return copy;
}

WITH_AVX512 bool IsUtf8(absl::string_view text, const uint64_t* beyond_ascii, char* room) {
  char* end = room;
  ForEachWindow(text, [&](__m512i bytes, size_t number)
                          WITH_AVX512 { end = CopySome(bytes, beyond_ascii[number], end); });
  return IsValidUtf8({room, static_cast<size_t>(end - room)});
}

// Whether a word starts `at`, and is `true`, `false` or `null`. Which it is, is often chance.
[[gnu::always_inline]] inline bool IsLiteral(absl::string_view text, size_t at) {
  const char* const word = text.data() + at;
  const size_t size = *word == 'f' ? 5 : 4;
  if (at == 0 || at + size >= text.size()) return false;
  const auto tail = *word == 't' ? LoadAt<uint32_t>("true") : LoadAt<uint32_t>("null");
  return LoadAt<uint32_t>(word + size - 4) == (*word == 'f' ? LoadAt<uint32_t>("alse") : tail) &&
         !IsInWord(word[-1]) && !IsInWord(word[size]);
}

// Whether the byte `at` starts a good `\u`, or is in a number.
[[gnu::noinline]] bool IsHarmless(absl::string_view text, size_t at) {
  const absl::string_view rest = text.substr(at);
  // Outside a string, the backslash has raised a doubt of its own.
  if (at > 0 && text[at - 1] == '\\')
    return rest[0] == 'u' && std::ranges::all_of(rest.substr(1, 4), absl::ascii_isxdigit);
  size_t begin = at;
  while (begin > 0 && IsInWord(text[begin - 1])) --begin;
  return IsJsonNumber(
      {text.data() + begin,
       static_cast<size_t>(std::ranges::find_if_not(rest, IsInWord) - &text[begin])});
}

WITH_AVX512 bool AreHarmless(absl::string_view text, const uint64_t* doubts, uint16_t* room) {
  uint16_t* end = room;
  for (size_t number = 0; 64 * number < text.size(); ++number)
    end = WriteOffsets(doubts[number], number, end);
  const uint16_t* next = room;
  while (next != end && (IsLiteral(text, *next) || IsHarmless(text, *next))) ++next;
  return next == end;
}

}  // namespace
}  // namespace sluice::splitting

namespace sluice {

bool SplitLines::Split(absl::string_view lines) {
  using splitting::Bitmaps;
  const size_t words = (lines.size() / 512 + 1) * splitting::kWordsOfBits;
  const size_t items = 64 * words + 128;
  const size_t map_bytes = Bitmaps::kCount * words * sizeof(uint64_t);
  if (const size_t needed = map_bytes + items * (1 + 2 * sizeof(uint16_t)); room_.size() < needed) {
    room_ = {};
    room_ = Block(needed + needed / 4);
  }
  auto* const first = reinterpret_cast<uint64_t*>(room_.data());
  const Bitmaps maps{first, first + words, first + 2 * words, first + 3 * words, first + 4 * words};
  offsets_ = reinterpret_cast<uint16_t*>(room_.data() + map_bytes);
  line_ends_ = offsets_ + items;
  char* const bytes = reinterpret_cast<char*>(line_ends_ + items);

  splitting::Classify(lines, words, maps);
  const splitting::Survey survey = splitting::Analyse(words, maps);
  if (survey.has_controls_in_strings ||
      (survey.has_doubts && !splitting::AreHarmless(lines, maps.doubts, offsets_)) ||
      (!survey.is_ascii && !splitting::IsUtf8(lines, maps.beyond_ascii, bytes)))
    return false;
  skeleton_ = splitting::CopySkeleton(lines, maps, bytes, offsets_, line_ends_);
  backslashes_ = survey.has_backslashes ? maps.backslashes : nullptr;
  return true;
}

}  // namespace sluice

#endif
