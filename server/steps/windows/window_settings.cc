#include "steps/windows/window_settings.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "steps/step_builder.h"
#include "steps/windows/clock.h"

namespace sluice {
namespace {

// Each window that holds a record gives a result.
constexpr int64_t kMostOverlap = 10'080;

// What is wrong with windows of that size starting that often, or "".
std::string FaultInOverlap(const Duration& size, const Duration& every) {
  using enum Duration::Unit;
  if ((size.unit == kMonth) != (every.unit == kMonth))
    return "months differ in length, so `size` and `every` must both be in months, or neither";
  if (size.unit == kFixed && every.unit != kFixed)
    return "`every` follows the calendar, so `size` must be in days or weeks too";
  if (every.nanos > size.nanos)
    return "`every` is longer than `size`, so the records between windows would count in none";
  if (size.nanos <= every.nanos * kMostOverlap) return "";
  return absl::StrCat("`size` may be at most ", kMostOverlap,
                      " times `every`, since each record counts in that many windows");
}

}  // namespace

WindowSettings::WindowSettings(const v1::Window& message, StepBuilder& builder)
    : time(builder.Expression(message.time(), "window.time")),
      zone(std::make_unique<Zone>(absl::UTCTimeZone())),
      max_ahead(CompileMaxAhead(message.max_ahead(), builder)),
      late(builder.NamedOutput(message.late())) {
  using enum Duration::Use;
  if (!message.zone().empty()) {
    absl::StatusOr<std::unique_ptr<const Zone>> named = Zone::Named(message.zone());
    if (named.ok()) {
      zone = *std::move(named);
    } else {
      builder.Refuse(message.zone(), named.status());
    }
  }
  if (!message.lateness().empty()) {
    lateness = Duration::Compile(message.lateness(), "lateness", kDelay, builder).nanos;
  } else if (!message.late().empty()) {
    builder.Refuse(&message.late(),
                   "without `lateness` no record is late, so `late` would stay empty");
  } else if (!message.max_ahead().empty()) {
    builder.Refuse(&message.max_ahead(), "without `lateness` there is no clock to be ahead of");
  }

  if (message.size().empty() == message.gap().empty()) {
    builder.Refuse(&message, "a `window` needs either a `size` or a `gap`");
  } else if (!message.gap().empty()) {
    length = Duration::Compile(message.gap(), "gap", kLength, builder).nanos;
    if (!message.every().empty())
      builder.Refuse(&message.every(), "`every` goes with `size`; a session starts with a record");
  } else {
    const Duration size = Duration::Compile(message.size(), "size", kCalendarLength, builder);
    const Duration every = message.every().empty() ? size
                                                   : Duration::Compile(message.every(), "every",
                                                                       kCalendarLength, builder);
    if (std::string fault = FaultInOverlap(size, every); !fault.empty())
      builder.Refuse(&message.every(), std::move(fault));
    length = size.nanos;
    overlaps = every.nanos < size.nanos;
    grid.emplace(size, overlaps ? every : size, zone->OrNull());
  }
}

}  // namespace sluice
