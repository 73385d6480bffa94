// Reads the system's time zone files, whose format is TZif (RFC 8536). Times are in seconds.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace sluice::script {

inline constexpr int32_t kHour = 3600;

// A time during which a zone's clocks aren't changed.
struct ZonePeriod {
  int64_t start;
  // East of UTC.
  int32_t offset;
  bool is_daylight;
};

// A change of the clocks that happens every year.
struct YearlyChange {
  static constexpr unsigned kLastWeek = 5;

  std::chrono::month month;
  unsigned week;
  std::chrono::weekday weekday;
  // After that day's midnight, by the clocks before the change. It may be negative, or days later.
  int32_t time;
  int32_t offset_after;
};

struct YearlyRule {
  YearlyChange to_daylight;
  YearlyChange to_standard;
};

struct Zone {
  // In order, and never empty. The first has no start.
  std::vector<ZonePeriod> periods = {{}};
  // If there is a rule, `periods` is complete before `rule_year`, and the rule holds from then on.
  std::optional<YearlyRule> rule;
  int rule_year = 0;
};

// Nothing if the file is damaged, or its rule is of a form that no zone uses.
std::optional<Zone> ParseZoneFile(std::string_view file);

}  // namespace sluice::script
