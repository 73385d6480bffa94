#include "codec/messages/times.h"

#include <charconv>
#include <chrono>
#include <cstdlib>

#include "absl/strings/strip.h"
#include "record/json/json_text.h"
#include "record/numbers/digits.h"

namespace sluice {
namespace {

namespace chrono = std::chrono;

constexpr int32_t kSecond = 1'000'000'000;
constexpr int64_t kDay = 86'400;
// The years 1 to 9999.
constexpr int64_t kFirstTimestamp = -62'135'596'800;
constexpr int64_t kLastTimestamp = 253'402'300'799;
constexpr int64_t kLongestDuration = 315'576'000'000;

bool IsTimestamp(SecondsAndNanos time) {
  return time.seconds >= kFirstTimestamp && time.seconds <= kLastTimestamp && time.nanos >= 0 &&
         time.nanos < kSecond;
}

bool IsDuration(SecondsAndNanos time) {
  return time.seconds >= -kLongestDuration && time.seconds <= kLongestDuration &&
         time.nanos > -kSecond && time.nanos < kSecond && (time.seconds >= 0 || time.nanos <= 0) &&
         (time.seconds <= 0 || time.nanos >= 0);
}

// Writes `Width` digits, and then `next`.
template <int Width>
char* WriteDigits(uint32_t number, char next, char* out) {
  for (int i = Width; i-- > 0; number /= 10) out[i] = static_cast<char>('0' + number % 10);
  out[Width] = next;
  return out + Width + 1;
}

// Both fields have the number's sign.
std::optional<SecondsAndNanos> SplitSeconds(absl::string_view spelling) {
  constexpr int64_t kMaxWholeDigits = 12;
  const Digits number = Digits::Parse(spelling);
  const auto size = static_cast<int64_t>(number.digits.size());
  if (number.is_zero()) return SecondsAndNanos();
  if (number.point > kMaxWholeDigits || size - number.point > 9) return std::nullopt;
  const auto digit = [&](int64_t at) {
    return at < 0 || at >= size ? 0 : (number.digits[at] - '0') * (number.negative ? -1 : 1);
  };
  SecondsAndNanos time;
  for (int64_t at = 0; at < number.point; ++at) time.seconds = time.seconds * 10 + digit(at);
  for (int64_t at = 0; at < 9; ++at) time.nanos = time.nanos * 10 + digit(number.point + at);
  return time;
}

class Rfc3339Parser {
 public:
  explicit Rfc3339Parser(absl::string_view text) : rest_(text) {}

  std::optional<SecondsAndNanos> Parse() {
    const chrono::year year(Number(4, 9999, "-"));
    const chrono::month month(Number(2, 12, "-"));
    const chrono::year_month_day date(year, month, chrono::day(Number(2, 31, "Tt")));
    int64_t seconds = HoursAndMinutes(":");
    seconds += Number(2, 59, "");
    const int32_t nanos = absl::ConsumePrefix(&rest_, ".") ? Fraction() : 0;
    if (absl::ConsumePrefix(&rest_, "+")) {
      seconds -= HoursAndMinutes("");
    } else if (absl::ConsumePrefix(&rest_, "-")) {
      seconds += HoursAndMinutes("");
    } else {
      Number(0, 0, "Zz");
    }
    if (!ok_ || !rest_.empty() || !date.ok()) return std::nullopt;
    return {{chrono::sys_days(date).time_since_epoch().count() * kDay + seconds, nanos}};
  }

 private:
  // Takes its digits, and then one of `separators` if there are any.
  int Number(size_t digits, int most, absl::string_view separators) {
    int number = 0;
    for (size_t i = 0; i < digits; ++i) {
      const char c = Take();
      ok_ = ok_ && IsDigit(c);
      number = number * 10 + (c & 0xF);
    }
    if (!separators.empty() && separators.find(Take()) == absl::string_view::npos) ok_ = false;
    ok_ = ok_ && number <= most;
    return number;
  }

  int HoursAndMinutes(absl::string_view separators) {
    const int hours = Number(2, 23, ":");
    return (hours * 60 + Number(2, 59, separators)) * 60;
  }

  int32_t Fraction() {
    int32_t nanos = 0;
    int32_t unit = kSecond;
    while (!rest_.empty() && IsDigit(rest_.front())) {
      const int digit = Take() - '0';
      unit /= 10;
      nanos += digit * unit;
      if (unit == 0 && digit != 0) ok_ = false;
    }
    if (unit == kSecond) ok_ = false;
    return nanos;
  }

  char Take() {
    if (rest_.empty()) return '\0';
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  absl::string_view rest_;
  bool ok_ = true;
};

}  // namespace

Value ReadTimestamp(SecondsAndNanos time, Arena& arena) {
  if (!IsTimestamp(time)) return {};
  const int64_t since_first = time.seconds - kFirstTimestamp;
  const chrono::year_month_day date(
      chrono::sys_days(chrono::days(since_first / kDay + kFirstTimestamp / kDay)));
  const auto in_day = static_cast<uint32_t>(since_first % kDay);
  char* const begin = arena.Allocate(sizeof "2026-03-01T09:30:00.123456789Z");
  char* out = WriteDigits<4>(static_cast<int>(date.year()), '-', begin);
  out = WriteDigits<2>(static_cast<unsigned>(date.month()), '-', out);
  out = WriteDigits<2>(static_cast<unsigned>(date.day()), 'T', out);
  out = WriteDigits<2>(in_day / 3600, ':', out);
  out = WriteDigits<2>(in_day / 60 % 60, ':', out);
  out = WriteDigits<2>(in_day % 60, time.nanos == 0 ? 'Z' : '.', out);
  if (time.nanos % 1000 != 0) {
    out = WriteDigits<9>(time.nanos, 'Z', out);
  } else if (time.nanos % 1'000'000 != 0) {
    out = WriteDigits<6>(time.nanos / 1000, 'Z', out);
  } else if (time.nanos != 0) {
    out = WriteDigits<3>(time.nanos / 1'000'000, 'Z', out);
  }
  return Value::PlainText({begin, static_cast<size_t>(out - begin)});
}

Value ReadDuration(SecondsAndNanos time, Arena& arena) {
  if (!IsDuration(time)) return {};
  constexpr size_t kMaxSize = sizeof "-315576000000.123456789";
  char* const begin = arena.Allocate(kMaxSize);
  char* out = begin;
  if (time.seconds < 0 || time.nanos < 0) *out++ = '-';
  out = std::to_chars(out, begin + kMaxSize, std::abs(time.seconds)).ptr;
  if (time.nanos != 0) {
    *out++ = '.';
    out = WriteDigits<9>(std::abs(time.nanos), '0', out);
    while (out[-1] == '0') --out;
  }
  return Value::Number({begin, static_cast<size_t>(out - begin)});
}

std::optional<SecondsAndNanos> ToTimestamp(Value value) {
  std::optional<SecondsAndNanos> time;
  if (value.is_text()) time = Rfc3339Parser(value.text()).Parse();
  if (value.is_number()) time = SplitSeconds(value.text());
  if (time && time->nanos < 0) time = {time->seconds - 1, time->nanos + kSecond};
  return time && IsTimestamp(*time) ? time : std::nullopt;
}

std::optional<SecondsAndNanos> ToDuration(Value value) {
  if (!value.is_number() && !value.is_text()) return std::nullopt;
  absl::string_view spelling = value.text();
  if (value.is_text() && !(absl::ConsumeSuffix(&spelling, "s") && IsJsonNumber(spelling)))
    return std::nullopt;
  const std::optional<SecondsAndNanos> time = SplitSeconds(spelling);
  return time && IsDuration(*time) ? time : std::nullopt;
}

}  // namespace sluice
