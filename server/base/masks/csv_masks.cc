#include "base/masks/csv_masks.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "base/masks/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/masks/csv_masks.cc"
// clang-format off
#include <hwy/foreach_target.h>
#include "base/masks/window-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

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

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {

RowEnds FindRowEnds(absl::string_view text, CsvScan& scan) {
  return BEST_VERSION(FindRowEnds)(text, scan);
}

void MarkCsv(absl::string_view text, size_t at, CsvScan& scan, CsvMarks& marks) {
  BEST_VERSION(MarkCsv)(text, at, scan, marks);
}

size_t FindCellWithSign(absl::string_view row, char separator) {
  return BEST_VERSION(FindCellWithSign)(row, separator);
}

}  // namespace sluice
#endif
