#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "record/numbers/decimal.h"
#include "record/value.h"

namespace sluice {

// A sum that is exact until Total() rounds it, so the order of its terms makes no difference.
//
// It has a fixed size, and takes everyday terms. Its owner keeps the others in a text, the *rest*,
// which starts empty.
class Sum {
 public:
  __extension__ using Int128 = __int128;

  // The rest, and the exact total, once a term was outside decimal128's range, as this is.
  static constexpr absl::string_view kOutOfRange = "1e99999";

  Sum() = default;
  // `coefficient` × 10^`exponent`.
  Sum(Int128 coefficient, int32_t exponent) : exponent_(exponent) {
    StoreAt(reinterpret_cast<char*>(words_.data()), coefficient);
  }

  Int128 coefficient() const { return LoadAt<Int128>(words_.data()); }
  int32_t exponent() const { return exponent_; }

  // These are false if the term belongs in the rest. `number` may be binary.
  [[gnu::always_inline]] bool TryAdd(Value number) {
    number = ToBinary(number);
    if (!number.is_binary()) return false;
    // How many places a term has is often chance, so one with fewer takes no branch of its own.
    const auto fewer = static_cast<uint32_t>(number.exponent() - exponent_);
    if (fewer > kMaxSmallDigits) return TryAdd(number.coefficient(), number.exponent());
    return TryAdd(Int128{number.coefficient()} * kPowersOfTen[fewer], exponent_);
  }
  bool TryAdd(const Sum& other) { return TryAdd(other.coefficient(), other.exponent_); }

  // These return the new rest.
  static std::string AddToRest(absl::string_view rest, Value number);
  static std::string AddToRest(absl::string_view rest, const Sum& other);
  static std::string AddRests(absl::string_view a, absl::string_view b);

  // The sum with its rest, not rounded, as a JSON number.
  std::string ExactTotal(absl::string_view rest) const { return AddToRest(rest, *this); }
  // Whether that can have given the number `spelling`, which AddRests() then takes.
  static bool IsExactTotal(absl::string_view spelling);

  Decimal Total(absl::string_view rest) const;

 private:
  bool TryAdd(Int128 term, int32_t exponent) {
    if (exponent != exponent_) return TryAddScaled(term, exponent);
    if (__builtin_add_overflow(coefficient(), term, &term)) return false;
    StoreAt(reinterpret_cast<char*>(words_.data()), term);
    return true;
  }
  bool TryAddScaled(Int128 term, int32_t exponent);
  std::string Spelling() const;

  // The coefficient, in words that need less alignment than it does.
  std::array<uint32_t, 4> words_{};
  int32_t exponent_ = 0;
};

}  // namespace sluice
