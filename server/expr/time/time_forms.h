// `as_of` and `dedupe` put in order times that are any numbers, and ISO 8601 times as their
// seconds. Milliseconds may therefore meet each other, but not an ISO time.
#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"
#include "record/numbers/decimal.h"
#include "record/value.h"

namespace sluice {

// How some times were written, as far as that matters.
class TimeForms {
 public:
  static constexpr int kBits = 2;
  static constexpr absl::string_view kAdvice = "if it is milliseconds, divide it by 1000";

  // `time` is a number, which may be binary, or an ISO 8601 time.
  static TimeForms Of(Value time) {
    if (time.is_text()) return TimeForms(kIso);
    // The seconds from 1970 to the year 10000.
    constexpr int64_t kTooMany = 253'402'300'800;
    const bool is_too_large = CompareNumbers(time, Value::Binary(kTooMany)) >= 0 ||
                              CompareNumbers(time, Value::Binary(-kTooMany)) <= 0;
    return TimeForms(is_too_large ? kTooLarge : 0);
  }

  TimeForms() = default;
  // From the lowest of `bits`.
  explicit TimeForms(uint64_t bits) : bits_(bits & (kIso | kTooLarge)) {}

  uint8_t bits() const { return bits_; }
  TimeForms With(TimeForms other) const { return TimeForms(bits_ | other.bits_); }
  // Whether they include an ISO time, and a number that is too large to be seconds.
  bool clash() const { return bits_ == (kIso | kTooLarge); }

 private:
  static constexpr uint8_t kIso = 1;
  static constexpr uint8_t kTooLarge = 2;

  uint8_t bits_ = 0;
};

}  // namespace sluice
