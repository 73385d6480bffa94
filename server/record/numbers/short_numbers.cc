#include "record/numbers/short_numbers.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "base/avx512.h"
#include "record/cell.h"

namespace sluice {
namespace {

#ifdef __x86_64__

constexpr size_t kSpellingsAtOnce = 64;

// A word for each of some rows.
using Words = std::array<int64_t, kSpellingsAtOnce>;

// Turns eight spellings and their sizes into coefficients and exponents. Returns a bit for each
// that was a number.
[[gnu::always_inline]] WITH_AVX512 inline uint8_t ReadEight(int64_t* spellings, int64_t* sizes) {
  const __m512i ones = ~__m512i{};
  __m512i bytes = _mm512_loadu_si512(spellings);
  __m512i size = _mm512_loadu_si512(sizes);
  const __mmask8 is_negative = _mm512_cmpeq_epi64_mask(bytes & 0xFF, _mm512_set1_epi64('-'));
  // The last byte goes to the top, and the sign is left out.
  bytes = _mm512_sllv_epi64(bytes, 64 - (size << 3));
  size = _mm512_mask_add_epi64(size, is_negative, size, ones);
  const __m512i used = _mm512_sllv_epi64(ones, 64 - (size << 3));
  const __m512i points = _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8('.')));
  __m512i digits = (bytes ^ _mm512_set1_epi8('0')) & used & ~points;

  const __mmask8 has_point = _mm512_test_epi64_mask(points, points);
  const __m512i whole = _mm512_maskz_add_epi64(has_point, points, ones) & ~points;
  const __m512i wrong = _mm512_subs_epu8(digits, _mm512_set1_epi8(9)) |
                        (points & ~_mm512_slli_epi64(whole, 8) & ~_mm512_set1_epi64(0xFF));
  digits = (digits & ~whole) | _mm512_slli_epi64(digits & whole, 8);

  const __m512i pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 10));
  const __m512i fours = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 100));
  const __m512i all =
      _mm512_mul_epu32(fours, _mm512_set1_epi64(10000)) + _mm512_srli_epi64(fours, 32);
  _mm512_storeu_si512(spellings, _mm512_mask_sub_epi64(all, is_negative, __m512i{}, all));
  _mm512_storeu_si512(sizes, -_mm512_maskz_srli_epi64(has_point, _mm512_lzcnt_epi64(points), 3));
  return _mm512_testn_epi64_mask(wrong, wrong) & _mm512_test_epi64_mask(used, ~points);
}

WITH_AVX512 Rows ReadInVectors(Column values, Rows rows, Value* numbers, Row* others) {
  Row* next_other = others;
  Words words{};
  Words sizes{};
  for (size_t first = 0; first < rows.size(); first += kSpellingsAtOnce) {
    const Rows some = rows.subspan(first, std::min(kSpellingsAtOnce, rows.size() - first));
    for (size_t i = 0; i < some.size(); ++i) {
      const Value value = values[some[i]];
      const size_t size = value.text().size();
      sizes[i] = words[i] = 0;
      const bool is_spelled = (value.is_number() && !value.is_binary()) || HasDecimalPoint(value);
      if (size - 1 >= 8 || !is_spelled) continue;
      sizes[i] = static_cast<int64_t>(size);
      words[i] = _mm_cvtsi128_si64(_mm_maskz_loadu_epi8(_bzhi_u32(~0U, size), value.text().data()));
    }
    uint64_t read = 0;
    for (size_t i = 0; i < some.size(); i += 8)
      read |= uint64_t{ReadEight(&words[i], &sizes[i])} << i;
    for (size_t i = 0; i < some.size(); ++i)
      numbers[some[i]] = Value::Binary(words[i], static_cast<int32_t>(sizes[i]));
    for (uint64_t left = _bzhi_u64(~read, some.size()); left != 0; left &= left - 1)
      *next_other++ = some[std::countr_zero(left)];
  }
  return {others, next_other};
}

#endif

}  // namespace

Rows ReadShortNumbers([[maybe_unused]] Column values, Rows rows, [[maybe_unused]] Value* numbers,
                      [[maybe_unused]] Arena& arena) {
#ifdef __x86_64__
  // If one was computed, so were the others.
  if (HasAvx512() && !rows.empty() && !values[rows.front()].is_binary())
    return ReadInVectors(values, rows, numbers,
                         reinterpret_cast<Row*>(arena.Allocate(rows.size_bytes())));
#endif
  return rows;
}

}  // namespace sluice
