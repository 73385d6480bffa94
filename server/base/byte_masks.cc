// Highway compiles this file once for each instruction set. Only its headers are used: its library
// calibrates a timer as it loads, which would add 4 ms to every command.

#include "base/byte_masks.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/instruction_set.h"

#define HWY_IS_DEBUG_BUILD 0
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/byte_masks.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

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

// The bytes that a backslash escapes. `carry` says whether the window's first is one.
HWY_INLINE uint64_t Escaped(uint64_t backslashes, uint64_t& carry) {
  constexpr uint64_t kEven = 0x5555555555555555;
  backslashes &= ~carry;
  const uint64_t followers = backslashes << 1 | carry;
  // In a run of backslashes every other byte is escaped. Adding clears the runs that start on an
  // odd bit, which tells the two phases apart.
  uint64_t even_runs = 0;
  carry =
      __builtin_add_overflow(backslashes & ~kEven & ~followers, backslashes, &even_runs) ? 1 : 0;
  return (kEven ^ even_runs << 1) & followers;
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

// Follows the strings of JSON from window to window.
class StringScan {
 public:
  // The bytes in strings, with their opening quotes.
  HWY_INLINE uint64_t Next(const Window& window) {
    const uint64_t quotes = window.Equal('"') & ~Escaped(window.Equal('\\'), escape_carry_);
    const uint64_t inside = Parity(quotes) ^ string_carry_;
    string_carry_ = -(inside >> 63);
    return inside;
  }

 private:
  uint64_t escape_carry_ = 0;
  uint64_t string_carry_ = 0;
};

// Calls `visit(window, at, size)` for each window from `at` on. For the full ones, `size` is a
// constant.
template <typename Visit>
HWY_INLINE void ForEachWindow(absl::string_view text, size_t at, Visit visit) {
  for (; at + 64 <= text.size(); at += 64) visit(Window({text.data() + at, 64}, 0), at, 64);
  if (at < text.size()) visit(Window(text, at), at, text.size() - at);
}

// The `ends` that are the next after any of `bits`. `carry` says whether one of those came after
// the last end of the window before.
HWY_INLINE uint64_t EndsAfter(uint64_t bits, uint64_t ends, bool& carry) {
  bits |= carry ? 1 : 0;
  uint64_t sum = 0;
  carry = __builtin_add_overflow(~ends, bits & ~ends, &sum);
  return (sum | bits) & ends;
}

// Writes `base` plus the place of each of the `bits`, and up to CsvMarks::kSlack more.
HWY_INLINE void WriteOffsets(uint64_t bits, uint32_t base, uint32_t* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // Highway's own compression of bytes goes through memory.
  static constexpr auto kPlaces = [] {
    std::array<uint8_t, 64> all{};
    std::iota(all.begin(), all.end(), 0);
    return all;
  }();
  __m512i places = _mm512_maskz_compress_epi8(bits, _mm512_loadu_si512(kPlaces.data()));
  for (int left = std::popcount(bits);; left -= 16, out += 16) {
    const __m512i some = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
    _mm512_storeu_si512(out, _mm512_add_epi32(some, _mm512_set1_epi32(static_cast<int>(base))));
    if (left <= 16) [[likely]]
      return;
    places = _mm512_alignr_epi32(places, places, 4);
  }
#else
  do {
    for (int i = 0; i < 8; ++i, bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  } while (bits != 0);
#endif
}

// The escaped bytes that JSON doesn't allow, and those that should be hexadecimal digits but
// aren't.
HWY_INLINE uint64_t BadEscapes(const Window& window, uint64_t escaped, uint64_t& hex_carry) {
  escaped &= ~(window.Equal('"') | window.Equal('\\') | window.Equal('n') | window.Equal('t'));
  if ((escaped | hex_carry) == 0) return 0;
  const uint64_t units = escaped & window.Equal('u');
  const uint64_t hex = units << 1 | units << 2 | units << 3 | units << 4 | hex_carry;
  hex_carry = units >> 63 | units >> 62 | units >> 61 | units >> 60;
  return (escaped & ~(units | window.Equal('r') | window.Equal('/') | window.Equal('b') |
                      window.Equal('f'))) |
         (hex & ~(window.Within('0', 10) | window.Within('a', 6, 0x20)));
}

JsonSurvey MarkJson(absl::string_view text, const JsonMarks& shared_marks) {
  const JsonMarks marks = shared_marks;
  uint32_t busy = 0;
  uint64_t high = 0;
  uint64_t bad = 0;
  uint64_t escape_carry = 0;
  uint64_t hex_carry = 0;
  const auto mark = [&](const Window& window, size_t word) HWY_ATTR __attribute__((always_inline)) {
    const uint64_t quotes = window.Equal('"');
    const uint64_t backslashes = window.Equal('\\');
    const uint64_t controls = window.Within(0, 0x20);
    high |= window.Within(0x80, 0x80);
    uint64_t escaped = 0;
    // Where escapes are frequent, which windows have one is chance, so all are searched for a
    // while.
    busy = (backslashes | hex_carry) != 0 ? 0xFFFF : busy >> 1;
    if (busy != 0) {
      escaped = Escaped(backslashes, escape_carry);
      bad |= BadEscapes(window, escaped, hex_carry);
    }
    marks.specials[word] = quotes | backslashes | controls;
    marks.string_ends[word] = (quotes & ~escaped) | controls;
    marks.non_digits[word] = ~window.Within('0', 10);
  };
  const size_t last = text.size() / 64;
  for (size_t word = 0; word < last; ++word) mark(Window({text.data() + 64 * word, 64}, 0), word);
  mark(Window(text, 64 * last), last);
  marks.specials[last + 1] = marks.string_ends[last + 1] = marks.non_digits[last + 1] =
      ~uint64_t{0};
  return {high == 0, bad == 0};
}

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

std::vector<size_t> FindElementEnds(absl::string_view text, size_t spacing) {
  std::vector<size_t> ends;
  size_t last_end = 0;
  size_t next_due = spacing;
  int64_t depth = 0;
  StringScan strings;
  for (size_t at = 0; at < text.size() && depth >= 0; at += 64) {
    const Window window(text, at);
    const uint64_t in_string = strings.Next(window);
    if ((window.Equal('\\') & ~in_string) != 0) break;
    // A square bracket differs from a curly one in one bit.
    const uint64_t opening = window.Within('{', 1, 0x20) & ~in_string;
    uint64_t brackets = opening | (window.Within('}', 1, 0x20) & ~in_string);
    for (; brackets != 0 && depth >= 0; brackets &= brackets - 1) {
      const int bit = std::countr_zero(brackets);
      depth += static_cast<int64_t>(opening >> bit & 1) * 2 - 1;
      const bool ends_element = depth == 0;
      last_end = ends_element ? at + bit + 1 : last_end;
    }
    if (last_end >= next_due) next_due = ends.emplace_back(last_end) + spacing;
  }
  if (last_end > (ends.empty() ? 0 : ends.back())) ends.push_back(last_end);
  return ends;
}

char* MinifyJson(absl::string_view json, char* out) {
  StringScan strings;
  ForEachWindow(json, 0,
                [&](const Window& window, size_t /*at*/, size_t size) HWY_ATTR
                __attribute__((always_inline)) {
                  const uint64_t spaces = window.Within(0, ' ' + 1) & ~strings.Next(window);
                  out = window.CopySome(~spaces & Before(size), out);
                });
  return out;
}

size_t FindEscapable(absl::string_view text) {
  for (size_t at = 0;; at += 64) {
    const Window window(text, at);
    const uint64_t found =
        window.Equal('"') | window.Equal('\\') | window.Within(0, 0x20) | window.Equal(0xED);
    if (found != 0) return at + std::countr_zero(found);
  }
}

EscapeSurvey SurveyEscapes(absl::string_view text) {
  size_t count = 0;
  uint64_t others = 0;
  for (size_t at = 0; at < text.size(); at += 64) {
    const Window window(text, at);
    const uint64_t usual =
        window.Equal('"') | window.Equal('\\') | window.Within('\t', 2) | window.Equal('\r');
    count += std::popcount(usual);
    others |= ((window.Within(0, 0x20) & ~usual) | window.Equal(0xED)) & Before(text.size() - at);
  }
  return {count, others != 0};
}

void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out) {
  const absl::string_view text = escaped;
  char* next = out;
  size_t at = 0;
  while (at + 64 < text.size()) {
    const Window window({text.data() + at, 64}, 0);
    const int length = std::countr_zero(window.Equal('\\'));
    window.CopyTo(next);
    at += length;
    next += length;
    if (length == 64) continue;
    *next = plain[static_cast<uint8_t>(text[at + 1])];
    if (*next == '\0') break;
    ++next;
    at += 2;
  }
  escaped.remove_prefix(at);
  out = next;
}

void CopyEscaping(absl::string_view& rest, size_t quote_width, char*& out) {
  static constexpr auto kLetters = [] {
    std::array<char, 256> letters{};
    for (const char* pair : {"\"\"", "\\\\", "\nn", "\rr", "\tt"}) letters[pair[0]] = pair[1];
    return letters;
  }();
  const absl::string_view text = rest;
  char* next = out;
  size_t at = 0;
  while (at < text.size()) {
    const Window window(text, at);
    const int length = std::countr_zero(window.Equal('"') | window.Equal('\\') |
                                        window.Within(0, 0x20) | window.Equal(0xED));
    window.CopyTo(next);
    at += length;
    next += length;
    if (length == 64) continue;
    const char letter = at < text.size() ? kLetters[static_cast<uint8_t>(text[at])] : '\0';
    if (letter == '\0') break;
    *next++ = '\\';
    *next++ = letter;
    at += letter == '"' ? quote_width : 1;
  }
  rest.remove_prefix(at);
  out = next;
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
    for (; found != 0; found &= found - 1) offsets[count++] = at + std::countr_zero(found);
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

// Most files are so, and get loops without the tests for the others.
HWY_INLINE bool IsUsual(const CsvScan& scan) {
  return !scan.is_padded && scan.has_quoting && scan.comment == '\0';
}

// What the first `size` bytes of a window are, as CSV. `is_usual` is a constant for IsUsual().
struct CsvWindow {
  HWY_INLINE CsvWindow(const Window& window, size_t size, CsvScan& scan, bool is_usual)
      : quotes(window.Equal('"')), row_ends(window.Equal('\n') | window.Equal('\r')) {
    cell_ends = row_ends | window.Equal(scan.separator);
    uint64_t before_cell = cell_ends;
    const bool has_comments = !is_usual && scan.comment != '\0';
    if (!is_usual && scan.is_padded) {
      // Adding its first bit clears a run of spaces.
      const uint64_t spaces = window.Equal(' ');
      before_cell |= spaces & ~(spaces + ((cell_ends << 1 | Bit(scan.is_before_cell)) & spaces));
    }
    const uint64_t may_open = before_cell << 1 | Bit(scan.is_before_cell);

    // Quotes open and close in turn, and a doubled one does both. One that can't open is ordinary,
    // and changes what all later ones do.
    uint64_t inside = 0;
    uint64_t closing = 0;
    uint64_t after_quotes = 0;
    uint64_t comments = 0;
    for (uint64_t active = is_usual || scan.has_quoting ? quotes : 0;;) {
      inside = Parity(active) ^ -Bit(scan.is_in_quotes);
      closing = active & ~inside;
      after_quotes = closing << 1 | Bit(scan.is_after_quotes);
      uint64_t ordinary = active & inside & ~may_open & ~after_quotes;
      if (has_comments) {
        const uint64_t signs =
            window.Equal(scan.comment) & ~inside & (row_ends << 1 | Bit(scan.is_before_row));
        comments = ~row_ends & ~(~row_ends + ((signs | Bit(scan.is_in_comment)) & ~row_ends));
        ordinary |= active & comments;
      }
      if (ordinary == 0) [[likely]]
        break;
      active ^= ordinary & -ordinary;
    }
    const uint64_t doubted = row_ends & inside & -Bit(scan.doubts_quotes);
    cell_ends &= ~inside;
    row_ends &= ~inside;
    oddities = ((after_quotes & ~quotes & ~cell_ends) | doubted | comments) & Before(size);

    const auto last_of = [size](uint64_t bits) { return (bits >> (size - 1) & 1) != 0; };
    scan.is_in_quotes = last_of(inside);
    scan.is_before_cell = last_of(before_cell);
    scan.is_after_quotes = last_of(closing);
    if (has_comments) {
      scan.is_in_comment = last_of(comments);
      scan.is_before_row = last_of(row_ends);
    }
  }

  static HWY_INLINE uint64_t Bit(bool is_set) { return is_set ? 1 : 0; }

  uint64_t quotes;
  uint64_t row_ends;
  uint64_t cell_ends;
  uint64_t oddities;
};

template <bool Usual>
RowEnds FindRowEndsIn(absl::string_view text, CsvScan& shared_scan) {
  CsvScan scan = shared_scan;
  RowEnds found{};
  // The last window that has any. Without a branch, which rows of a window or two would defeat.
  size_t last_at = 0;
  uint64_t last_ends = 0;
  ForEachWindow(text, 0,
                [&](const Window& window, size_t at, size_t size) HWY_ATTR
                __attribute__((always_inline)) {
                  const uint64_t ends = CsvWindow(window, size, scan, Usual).row_ends;
                  if (last_ends == 0) [[unlikely]]
                    found.first = ends == 0 ? 0 : at + std::countr_zero(ends) + 1;
                  last_at = ends != 0 ? at : last_at;
                  last_ends = ends != 0 ? ends : last_ends;
                });
  found.last = last_at + std::bit_width(last_ends);
  shared_scan = scan;
  return found;
}

RowEnds FindRowEnds(absl::string_view text, CsvScan& scan) {
  return IsUsual(scan) ? FindRowEndsIn<true>(text, scan) : FindRowEndsIn<false>(text, scan);
}

template <bool Usual>
void MarkCsvIn(absl::string_view text, size_t first, CsvScan& shared_scan, CsvMarks& shared_marks) {
  // Copies, which can stay in registers.
  CsvScan scan = shared_scan;
  CsvMarks marks = shared_marks;
  bool had_specials = (scan.traits & CsvScan::kSpecials) != 0;
  bool had_oddities = (scan.traits & CsvScan::kOddities) != 0;
  ForEachWindow(
      text, first,
      [&](const Window& window, size_t at, size_t size) HWY_ATTR __attribute__((always_inline)) {
        const CsvWindow csv(window, size, scan, Usual);
        const uint64_t specials = (csv.quotes | window.Equal('\\') | window.Within(0, 0x20)) &
                                  ~csv.cell_ends & Before(size);
        const uint64_t with_specials = EndsAfter(specials, csv.row_ends, had_specials);

        // It writes one even if there is none, since that is hard to predict.
        uint32_t* row = marks.row_ends + marks.rows;
        uint64_t rest = csv.row_ends;
        do {
          const uint64_t end = rest & -rest;
          *row++ = (marks.cells + std::popcount(csv.cell_ends & (rest ^ (rest - 1))))
                       << CsvScan::kTraitBits |
                   CsvWindow::Bit((with_specials & end) != 0) * CsvScan::kSpecials;
          rest ^= end;
        } while (rest != 0);
        if (csv.oddities != 0 || had_oddities) [[unlikely]] {
          for (rest = EndsAfter(csv.oddities, csv.row_ends, had_oddities); rest != 0;
               rest &= rest - 1) {
            marks.row_ends[marks.rows + std::popcount(csv.row_ends & ((rest & -rest) - 1))] |=
                CsvScan::kOddities;
          }
        }
        WriteOffsets(csv.cell_ends, at, marks.cell_ends + marks.cells);
        marks.rows += std::popcount(csv.row_ends);
        marks.cells += std::popcount(csv.cell_ends);
      });
  scan.traits = (had_specials ? CsvScan::kSpecials : 0) | (had_oddities ? CsvScan::kOddities : 0);
  shared_scan = scan;
  shared_marks = marks;
}

void MarkCsv(absl::string_view text, size_t at, CsvScan& scan, CsvMarks& marks) {
  IsUsual(scan) ? MarkCsvIn<true>(text, at, scan, marks) : MarkCsvIn<false>(text, at, scan, marks);
}

size_t FindCellWithSign(absl::string_view row, char separator) {
  uint64_t carry = 1;
  for (size_t at = 0; at < row.size(); at += 64) {
    const Window window(row, at);
    const uint64_t separators = window.Equal(separator);
    const uint64_t signs = window.Equal(' ') | window.Equal('=') | window.Equal('@') |
                           window.Equal('+') | window.Equal('-');
    const uint64_t found = signs & (separators << 1 | std::exchange(carry, separators >> 63));
    if (found != 0) return at + std::countr_zero(found);
  }
  return absl::string_view::npos;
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

// The best of the versions above that this processor can run.
#if HWY_ARCH_X86_64 && (HWY_TARGETS & HWY_SSE4)
#define BEST_VERSION(name)                                                                  \
  [] {                                                                                      \
    static constexpr std::array kAll{HWY_STATIC_DISPATCH(name), N_SSE4::name, N_AVX2::name, \
                                     N_AVX3_DL::name};                                      \
    return kAll[static_cast<size_t>(BestInstructionSet())];                                 \
  }()
#else
#define BEST_VERSION(name) HWY_STATIC_DISPATCH(name)
#endif

namespace sluice {

JsonSurvey MarkJson(absl::string_view text, const JsonMarks& marks) {
  return BEST_VERSION(MarkJson)(text, marks);
}

size_t CopyBeyondAscii(absl::string_view text, char* out) {
  return BEST_VERSION(CopyBeyondAscii)(text, out);
}

std::vector<size_t> FindElementEnds(absl::string_view text, size_t spacing) {
  return BEST_VERSION(FindElementEnds)(text, spacing);
}

char* MinifyJson(absl::string_view json, char* out) { return BEST_VERSION(MinifyJson)(json, out); }

size_t FindEscapable(absl::string_view text) { return BEST_VERSION(FindEscapable)(text); }

size_t FindEach(absl::string_view text, char byte, uint16_t* offsets) {
  return BEST_VERSION(FindEach)(text, byte, offsets);
}

EscapeSurvey SurveyEscapes(absl::string_view text) { return BEST_VERSION(SurveyEscapes)(text); }

void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out) {
  BEST_VERSION(CopyUnescaping)(escaped, plain, out);
}

void CopyEscaping(absl::string_view& text, size_t quote_width, char*& out) {
  BEST_VERSION(CopyEscaping)(text, quote_width, out);
}

size_t FindText(absl::string_view text, absl::string_view part) {
  return BEST_VERSION(FindText)(text, part);
}

size_t FlipAsciiCase(absl::string_view text, char first, char* out, uint16_t* others) {
  return BEST_VERSION(FlipAsciiCase)(text, first, out, others);
}

RowEnds FindRowEnds(absl::string_view text, CsvScan& scan) {
  return BEST_VERSION(FindRowEnds)(text, scan);
}

void MarkCsv(absl::string_view text, size_t at, CsvScan& scan, CsvMarks& marks) {
  BEST_VERSION(MarkCsv)(text, at, scan, marks);
}

size_t FindCellWithSign(absl::string_view row, char separator) {
  return BEST_VERSION(FindCellWithSign)(row, separator);
}

LineSurvey CountLineEnds(absl::string_view text) { return BEST_VERSION(CountLineEnds)(text); }

}  // namespace sluice

#endif
