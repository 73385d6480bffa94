#include "expr/time/instant.h"

#include <algorithm>

#include "expr/time/time_writer.h"
#include "record/json/json_text.h"
#include "record/numbers/digits.h"

namespace sluice {

std::optional<Instant> Instant::Parse(absl::string_view spelling) {
  constexpr int64_t kMaxWholeDigits = 12;
  const bool negative = spelling.front() == '-';
  const char* const begin = spelling.begin() + (negative ? 1 : 0);
  const char* const point = std::find_if_not(begin, spelling.end(), IsDigit);
  const char* const fraction = point + (point != spelling.end() && *point == '.' ? 1 : 0);
  if (std::all_of(fraction, spelling.end(), IsDigit)) {
    if (point - begin > kMaxWholeDigits) return std::nullopt;
    return From(negative, {begin, static_cast<size_t>(point - begin)},
                {fraction, static_cast<size_t>(spelling.end() - fraction)});
  }
  Digits number = Digits::Parse(spelling);
  if (!number.is_zero() && number.point > kMaxWholeDigits) return std::nullopt;
  if (number.is_zero()) return Instant{};
  // Past the tenth place, it matters only that there is a digit.
  number.digits.insert(0, std::clamp<int64_t>(-number.point, 0, 10), '0');
  const size_t whole = std::max<int64_t>(number.point, 0);
  number.digits.resize(std::max(number.digits.size(), whole), '0');
  const absl::string_view digits = number.digits;
  return From(negative, digits.substr(0, whole), digits.substr(whole));
}

Instant Instant::From(bool negative, absl::string_view whole, absl::string_view fraction) {
  constexpr size_t kPlaces = 9;
  Instant instant;
  for (const char c : whole) instant.seconds = instant.seconds * 10 + (c - '0');
  for (size_t i = 0; i < kPlaces && !fraction.empty(); ++i)
    instant.nanoseconds = instant.nanoseconds * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
  if (!negative) return instant;
  if (fraction.find_first_not_of('0', kPlaces) != absl::string_view::npos) ++instant.nanoseconds;
  if (instant.nanoseconds == 0) return {-instant.seconds, 0};
  return {-instant.seconds - 1, 1'000'000'000 - instant.nanoseconds};
}

Instant Instant::Of(Nanos time) {
  const Nanos seconds = FloorDivide(time, kNanosInSecond);
  return {static_cast<int64_t>(seconds), static_cast<int32_t>(time - seconds * kNanosInSecond)};
}

const TimeWriter& IsoWriter(bool is_utc) {
  static const TimeWriter* const kUtc = TimeWriter::Compile("%FT%T%.fZ")->release();
  static const TimeWriter* const kLocal = TimeWriter::Compile("%FT%T%.f%:z")->release();
  return is_utc ? *kUtc : *kLocal;
}

}  // namespace sluice
