#include "base/masks/json_masks.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/masks/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/masks/json_masks.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include "base/masks/window-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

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

// Follows the escapes of JSON from window to window.
class EscapeScan {
 public:
  // The bytes that a backslash escapes. It adds to `bad` those that JSON doesn't allow, and those
  // that should be hexadecimal digits but aren't.
  HWY_INLINE uint64_t Next(const Window& window, uint64_t backslashes, uint64_t& bad) {
    // Where escapes are frequent, which windows have one is chance, so all are searched for a
    // while.
    busy_ = (backslashes | hex_carry_) != 0 ? 0xFFFF : busy_ >> 1;
    if (busy_ == 0) return 0;
    const uint64_t escaped = Escaped(backslashes, escape_carry_);
    const uint64_t rare =
        escaped & ~(window.Equal('"') | backslashes | window.Equal('n') | window.Equal('t'));
    if ((rare | hex_carry_) == 0) return escaped;
    const uint64_t units = rare & window.Equal('u');
    const uint64_t hex = units << 1 | units << 2 | units << 3 | units << 4 | hex_carry_;
    hex_carry_ = units >> 63 | units >> 62 | units >> 61 | units >> 60;
    bad |= (rare & ~(units | window.Equal('r') | window.Equal('/') | window.Equal('b') |
                     window.Equal('f'))) |
           (hex & ~(window.Within('0', 10) | window.Within('a', 6, 0x20)));
    return escaped;
  }

 private:
  uint32_t busy_ = 0;
  uint64_t escape_carry_ = 0;
  uint64_t hex_carry_ = 0;
};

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

JsonSurvey MarkJson(absl::string_view text, const JsonMarks& shared_marks) {
  const JsonMarks marks = shared_marks;
  uint64_t high = 0;
  uint64_t bad = 0;
  EscapeScan escapes;
  const auto mark = [&](const Window& window, size_t word) HWY_ATTR __attribute__((always_inline)) {
    const uint64_t quotes = window.Equal('"');
    const uint64_t backslashes = window.Equal('\\');
    const uint64_t controls = window.Within(0, 0x20);
    high |= window.Within(0x80, 0x80);
    const uint64_t escaped = escapes.Next(window, backslashes, bad);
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

// For each byte that has a usual escape, the letter after the backslash.
constexpr auto kLetters = [] {
  std::array<char, 256> letters{};
  for (const char* pair : {"\"\"", "\\\\", "\nn", "\rr", "\tt"}) letters[pair[0]] = pair[1];
  return letters;
}();

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3

// These take a window at a time, however many escapes it has.

HWY_INLINE __m512i LookUp(const char* ascii_table, __m512i bytes) {
  return _mm512_permutex2var_epi8(_mm512_loadu_si512(ascii_table), bytes,
                                  _mm512_loadu_si512(ascii_table + 64));
}

void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out) {
  const absl::string_view text = escaped;
  char* next = out;
  size_t end = text.size();
  uint64_t carry = 0;
  for (size_t at = 0; at < end; at += 64) {
    uint64_t used = Before(text.size() - at);
    const __m512i bytes = _mm512_maskz_loadu_epi8(used, text.data() + at);
    const uint64_t backslashes = _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\\'));
    const uint64_t letters = Escaped(backslashes, carry);
    const __m512i meant = _mm512_mask_mov_epi8(bytes, letters, LookUp(plain, bytes));
    if (const uint64_t stops = _mm512_mask_testn_epi8_mask(letters, meant, meant); stops != 0) {
      used = Before(std::countr_zero(stops));
      end = at + std::countr_zero(stops) - 1;
    }
    const uint64_t kept = used & (letters | ~backslashes);
    const int count = std::popcount(kept);
    _mm512_mask_storeu_epi8(next, Before(count), _mm512_mask_compress_epi8(meant, kept, meant));
    next += count;
  }
  escaped.remove_prefix(end);
  out = next;
}

void CopyEscaping(absl::string_view& rest, size_t quote_width, char*& out) {
  constexpr uint64_t kFirstOfTwo = 0x5555555555555555;
  const absl::string_view text = rest;
  char* next = out;
  size_t end = text.size();
  uint64_t carry = 0;
  for (size_t at = 0; at < end; at += 64) {
    uint64_t kept = Before(text.size() - at);
    const __m512i bytes = _mm512_maskz_loadu_epi8(kept, text.data() + at);
    const __m512i letters = LookUp(kLetters.data(), bytes);
    const uint64_t escapes =
        _mm512_mask_test_epi8_mask(~_mm512_movepi8_mask(bytes), letters, letters);
    const uint64_t rare = _mm512_cmplt_epu8_mask(bytes, _mm512_set1_epi8(' ')) |
                          _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('\xED'));
    if (const uint64_t stops = rare & ~escapes & kept; stops != 0) {
      kept = Before(std::countr_zero(stops));
      end = at + std::countr_zero(stops);
    }
    if (quote_width == 2)
      kept &= ~Escaped(_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('"')), carry);
    const __m512i spelled = _mm512_mask_mov_epi8(bytes, escapes, letters);
    // Each byte gets a backslash before it, and then most of those go.
    const auto write = [&](__m256i half, int shift) HWY_ATTR __attribute__((always_inline)) {
      const __m512i pairs =
          _mm512_slli_epi16(_mm512_cvtepu8_epi16(half), 8) | _mm512_set1_epi16('\\');
      const uint64_t wanted = _pdep_u64((escapes & kept) >> shift, kFirstOfTwo) |
                              _pdep_u64(kept >> shift, ~kFirstOfTwo);
      _mm512_storeu_si512(next, _mm512_mask_compress_epi8(pairs, wanted, pairs));
      next += std::popcount(wanted);
    };
    write(_mm512_castsi512_si256(spelled), 0);
    write(_mm512_extracti64x4_epi64(spelled, 1), 32);
  }
  rest.remove_prefix(end);
  out = next;
}

#else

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

#endif

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

JsonSurvey MarkJson(absl::string_view text, const JsonMarks& marks) {
  return BEST_VERSION(MarkJson)(text, marks);
}

std::vector<size_t> FindElementEnds(absl::string_view text, size_t spacing) {
  return BEST_VERSION(FindElementEnds)(text, spacing);
}

char* MinifyJson(absl::string_view json, char* out) { return BEST_VERSION(MinifyJson)(json, out); }

size_t FindEscapable(absl::string_view text) { return BEST_VERSION(FindEscapable)(text); }

EscapeSurvey SurveyEscapes(absl::string_view text) { return BEST_VERSION(SurveyEscapes)(text); }

void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out) {
  BEST_VERSION(CopyUnescaping)(escaped, plain, out);
}

void CopyEscaping(absl::string_view& text, size_t quote_width, char*& out) {
  BEST_VERSION(CopyEscaping)(text, quote_width, out);
}

}  // namespace sluice
#endif
