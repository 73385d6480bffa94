#include "steps/windows/event_time.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/time/iso_time.h"
#include "expr/time/time_writer.h"
#include "expr/unreadable.h"
#include "record/cell.h"
#include "record/key.h"
#include "record/numbers/decimal.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct DurationUnit {
  absl::string_view name;
  Nanos nanos;
  Duration::Unit unit = Duration::Unit::kFixed;
};

constexpr auto kDurationUnits = std::to_array<DurationUnit>({
    {"ms", kNanosInSecond / 1000},
    {"s", kNanosInSecond},
    {"m", 60 * kNanosInSecond},
    {"h", 3600 * kNanosInSecond},
    {"d", kNanosInDay, Duration::Unit::kDay},
    {"w", 7 * kNanosInDay, Duration::Unit::kWeek},
    {"mo", 31 * kNanosInDay, Duration::Unit::kMonth},
});

constexpr Nanos kLongestDuration = Nanos{kYear10000 - kYear0} * kNanosInSecond;

std::optional<Nanos> IfFourDigitYear(Nanos time) {
  return CanBeWritten(time) ? std::optional(time) : std::nullopt;
}

std::optional<Nanos> NanosOfSeconds(Value seconds, Arena& arena) {
  constexpr int kPlaces = 9;
  const Value binary = ToBinary(seconds);
  if (binary.is_binary() && std::abs(binary.exponent()) <= kPlaces) [[likely]]
    return IfFourDigitYear(Nanos{binary.coefficient()} * kPowersOfTen[kPlaces + binary.exponent()]);
  const std::optional<Instant> instant = Instant::Parse(Spelled(seconds, arena).text());
  return instant ? IfFourDigitYear(instant->nanos()) : std::nullopt;
}

[[gnu::cold]] void FailAsNoTime(const Expr& time, Value value, Value record, Evaluator& evaluator) {
  if (value.is_number()) {
    evaluator.Fail(absl::StrCat("`time` must lie in the years 0 to 9999, but ",
                                time.Is(Spelled(value, evaluator.arena())),
                                "; milliseconds need dividing by 1000"));
    return;
  }
  std::string hint = value.is_missing() ? time.HintForMissing(record, evaluator) : "";
  if (value.is_text() && !IsBlank(value))
    hint = "; read another spelling with `time(text, format)`";
  evaluator.Fail(
      absl::StrCat("`time` must be a number or an ISO 8601 time, but ", time.Is(value), hint));
}

}  // namespace

Duration Duration::Compile(const std::string& source, absl::string_view field, Use use,
                           StepBuilder& builder) {
  const auto refuse = [&](const auto&... why) {
    builder.Refuse(&source, absl::StrCat(Code(field), why...));
    return Duration();
  };
  const size_t digits = std::min(source.find_first_not_of("0123456789"), source.size());
  const std::string name = source == "0" ? "s" : source.substr(digits);
  const auto* unit = std::ranges::find(kDurationUnits, name, &DurationUnit::name);
  if (digits == 0 || unit == kDurationUnits.end()) {
    return refuse(
        " must be a whole number and a unit, such as `500ms`, `10s`, `5m`, `1h` or `7d`, "
        "not ",
        Code(source));
  }
  int64_t count = 0;
  if (!absl::SimpleAtoi(source.substr(0, digits), &count) || count > kLongestDuration / unit->nanos)
    return refuse(" must be under 10,000 years");
  if (count == 0 && use != Use::kDelay) return refuse(" must be more than zero");
  if (unit->unit == Unit::kMonth && use != Use::kCalendarLength)
    return refuse(" can't be in months, whose lengths differ; write it in days");
  return {count * unit->nanos, unit->unit, count};
}

std::optional<Nanos> ParseEventTime(absl::string_view text, const Zone* zone) {
  const std::optional<IsoTime> iso = IsoTime::Parse(text, zone);
  if (!iso) return std::nullopt;
  return IfFourDigitYear(Nanos{iso->seconds} * kNanosInSecond +
                         Instant::From(/*negative=*/false, "", iso->fraction).nanoseconds);
}

std::optional<Nanos> ReadEventTime(const Expr& time, Value record, Evaluator& evaluator,
                                   const Zone* zone) {
  Value value = ReadInFull(time.Compute(record, evaluator), time.code(), evaluator);
  if (value.failed()) return std::nullopt;
  if (value.is_text()) {
    if (const std::optional<Nanos> iso = ParseEventTime(value.text(), zone)) return iso;
    const Value number = value.is_cell() ? NumberInCell(value, evaluator.arena()) : Value();
    if (number.is_number()) value = number;
  }
  const std::optional<Nanos> nanos =
      value.is_number() ? NanosOfSeconds(value, evaluator.arena()) : std::nullopt;
  if (!nanos) FailAsNoTime(time, value, record, evaluator);
  return nanos;
}

std::string FormatEventTime(Nanos time) {
  Arena arena;
  const Instant instant = Instant::Of(time);
  return std::string(IsoWriter(/*is_utc=*/true)
                         .Write(instant.seconds, instant.nanoseconds, nullptr, arena)
                         .text());
}

}  // namespace sluice
