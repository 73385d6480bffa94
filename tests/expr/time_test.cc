// Checks the reader and the writer against abseil's, which are plain and slow.
#include <gtest/gtest.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "expr/time/time_reader.h"
#include "expr/time/time_writer.h"

namespace sluice {
namespace {

// Calls `check` for times between the years 1000 and 9999, half of them near our own.
template <typename Check>
void ForManyTimes(Check check) {
  std::mt19937_64 random(1);
  for (const char* name : {"UTC", "Europe/Oslo", "America/St_Johns", "Asia/Kathmandu"}) {
    absl::TimeZone zone;
    ASSERT_TRUE(absl::LoadTimeZone(name, &zone));
    const Zone own(zone);
    for (int i = 0; i < 2000; ++i) {
      const int64_t seconds =
          i % 2 == 0 ? static_cast<int64_t>(random() % 2'000'000'000)
                     : static_cast<int64_t>(random() % 280'000'000'000) - 30'000'000'000;
      const auto nanoseconds = static_cast<int32_t>(i % 3 == 0 ? 0 : random() % 1'000'000 * 1000);
      check(seconds, nanoseconds, zone, own.OrNull());
    }
  }
}

TEST(TimeTest, WritesAsAbseilDoes) {
  const char* format =
      "%Y %y %C %G %g %m %d %e %j %U %W %V %w %u %H %k %I %l %M %S %s %B %b %h %A %a %p %P %Z %z "
      "%:z %::z %:::z %Ez %E*z %E*S %E3S %E0S %E*f %E2f %E12f %E4Y %ET %F %D %T %R %r %c %x %X "
      "%n%t%% "
      "%-d %-m %-H %-I %-j %_m %0e %^a %^B %#b %#p %10A %6Y %Ey %Od \"é\"";
  const auto writer = TimeWriter::Compile(format);
  ASSERT_TRUE(writer.ok()) << writer.status();
  ForManyTimes([&](int64_t seconds, int32_t nanoseconds, absl::TimeZone zone, auto* zone_or_null) {
    Arena arena;
    const absl::Time time = absl::FromUnixSeconds(seconds) + absl::Nanoseconds(nanoseconds);
    ASSERT_EQ((*writer)->Write(seconds, nanoseconds, zone_or_null, arena).ToJson(),
              Value::CopyText(absl::FormatTime(format, time, zone), arena).ToJson());
  });
}

TEST(TimeTest, AZoneAgreesWithAbseilAroundEachChange) {
  for (const char* name : {"Europe/Oslo", "Pacific/Apia", "Africa/Casablanca", "Asia/Kolkata"}) {
    absl::TimeZone rules;
    ASSERT_TRUE(absl::LoadTimeZone(name, &rules));
    const Zone zone(rules);
    for (int64_t time = 900'000'000; time < 2'900'000'000; time += 9'000) {
      ASSERT_EQ(zone.PeriodAt(time).offset, rules.At(absl::FromUnixSeconds(time)).offset) << time;
      const absl::TimeZone::TimeInfo expected = rules.At(absl::CivilSecond(1970) + time);
      ASSERT_EQ(zone.InstantsAt(time).before, absl::ToUnixSeconds(expected.pre)) << time;
      ASSERT_EQ(zone.InstantsAt(time).after, absl::ToUnixSeconds(expected.post)) << time;
    }
  }
}

TEST(TimeTest, ReadsAsAbseilDoes) {
  for (const char* format :
       {"%Y-%m-%d%ET%H:%M:%S%Ez", "%d/%b/%Y:%T %z", "%A, %B %d, %Y %I:%M %p", "%E4Y%m%d%H%M%S",
        "%D %R", "%Y %U %w", "%Y %W %u %H", "%Y-%m", "%c", "%s", "%Y-%m-%d %T %E*z"}) {
    const auto reader = TimeReader::Compile(format);
    ASSERT_TRUE(reader.ok()) << reader.status();
    ForManyTimes([&](int64_t seconds, int32_t, absl::TimeZone zone, auto* zone_or_null) {
      const std::string text = absl::FormatTime(format, absl::FromUnixSeconds(seconds), zone);
      absl::Time expected;
      ASSERT_TRUE(absl::ParseTime(format, text, zone, &expected, nullptr)) << text;
      Arena arena;
      absl::string_view hint;
      ASSERT_EQ((*reader)->Read(text, zone_or_null, arena, hint).text(),
                absl::StrCat(absl::ToUnixSeconds(expected)))
          << format << " on " << text;
    });
  }
}

}  // namespace
}  // namespace sluice
