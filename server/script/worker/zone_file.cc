#include "script/worker/zone_file.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace sluice::script {
namespace {

namespace chrono = std::chrono;

// Takes things from the front of a file. After a mistake it gives zeros, and ok() is false.
class Reader {
 public:
  explicit Reader(std::string_view file) : rest_(file) {}

  bool ok() const { return ok_; }
  void Require(bool condition) { ok_ = ok_ && condition; }

  std::string_view Bytes(size_t size) {
    Require(size <= rest_.size());
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  uint64_t BigEndian(size_t size) {
    uint64_t value = 0;
    for (const char byte : Bytes(size)) value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }

  bool At(char next) const { return rest_.starts_with(next); }
  bool Skip(char next) { return At(next) && !Bytes(1).empty(); }

  void SkipAbbreviation() {
    Bytes(At('<') ? rest_.find('>') + 1 : rest_.find_first_of("+-0123456789,\n"));
  }

  uint8_t Decimal() {
    uint8_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    Require(error == std::errc());
    Bytes(end - rest_.data());
    return value;
  }

  // [+-]h[:m[:s]]
  int32_t Duration() {
    const int sign = !Skip('+') && Skip('-') ? -1 : 1;
    int32_t seconds = Decimal() * kHour;
    if (Skip(':')) seconds += Decimal() * 60;
    if (Skip(':')) seconds += Decimal();
    return sign * seconds;
  }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

struct Counts {
  size_t transitions;
  size_t types;
  // Of abbreviations, leap seconds and indicators.
  size_t other_bytes;
};

Counts ReadHeader(Reader& in, size_t time_bytes) {
  in.Require(in.Bytes(20).starts_with("TZif"));
  std::array<size_t, 6> counts{};
  for (size_t& count : counts) count = in.BigEndian(4);
  const auto [universal, standard, leaps, transitions, types, letters] = counts;
  return {transitions, types, letters + leaps * (time_bytes + 4) + standard + universal};
}

std::vector<ZonePeriod> ReadPeriods(Reader& in) {
  // The same data comes twice, first with 32-bit times.
  const Counts old = ReadHeader(in, 4);
  in.Bytes(old.transitions * 5 + old.types * 6 + old.other_bytes);
  const Counts counts = ReadHeader(in, 8);
  Reader starts(in.Bytes(counts.transitions * 8));
  const std::string_view type_indexes = in.Bytes(counts.transitions);
  const std::string_view types = in.Bytes(counts.types * 6);
  in.Bytes(counts.other_bytes);

  std::vector<ZonePeriod> periods;
  const auto add = [&](uint64_t start, size_t type_index) {
    Reader type(types);
    type.Bytes(type_index * 6);
    periods.push_back({static_cast<int64_t>(start), static_cast<int32_t>(type.BigEndian(4)),
                       type.BigEndian(1) != 0});
    in.Require(type.ok());
  };
  add(0, 0);
  for (const char index : type_indexes) add(starts.BigEndian(8), static_cast<uint8_t>(index));
  return periods;
}

// ,Mmonth.week.weekday[/time]
YearlyChange ReadChange(Reader& in, int32_t offset_after) {
  in.Require(in.Skip(',') && in.Skip('M'));
  const chrono::month month(in.Decimal());
  in.Require(in.Skip('.'));
  const unsigned week = in.Decimal();
  in.Require(in.Skip('.'));
  const chrono::weekday weekday(in.Decimal());
  in.Require(month.ok() && weekday.ok() && week >= 1 && week <= YearlyChange::kLastWeek);
  return {month, week, weekday, in.Skip('/') ? in.Duration() : 2 * kHour, offset_after};
}

// The last line, such as `CET-1CEST,M3.5.0,M10.5.0/3`. Its offsets are west of UTC.
std::optional<YearlyRule> ReadRule(Reader& in) {
  in.Require(in.Skip('\n'));
  if (in.At('\n')) return std::nullopt;
  in.SkipAbbreviation();
  const int32_t standard = -in.Duration();
  if (in.At('\n')) return std::nullopt;
  in.SkipAbbreviation();
  const int32_t daylight = in.At(',') ? standard + kHour : -in.Duration();
  return YearlyRule{ReadChange(in, daylight), ReadChange(in, standard)};
}

int64_t InstantOf(const YearlyChange& change, chrono::year year, int32_t offset_before) {
  const chrono::sys_days day =
      change.week == YearlyChange::kLastWeek
          ? chrono::sys_days(year / change.month / change.weekday[chrono::last])
          : chrono::sys_days(year / change.month / change.weekday[change.week]);
  return chrono::seconds(day.time_since_epoch()).count() + change.time - offset_before;
}

// A file's list may stop in the middle of a year.
void CompleteLastYear(const YearlyRule& rule, Zone& zone) {
  const int64_t last = zone.periods.back().start;
  const chrono::year year = chrono::year_month_day(chrono::floor<chrono::days>(
                                                       chrono::sys_seconds(chrono::seconds(last))))
                                .year();
  const auto& [on, off] = rule;
  std::array<ZonePeriod, 2> changes = {
      {{InstantOf(on, year, off.offset_after), on.offset_after, true},
       {InstantOf(off, year, on.offset_after), off.offset_after, false}}};
  std::ranges::sort(changes, {}, &ZonePeriod::start);
  for (const ZonePeriod& change : changes) {
    if (change.start > last) zone.periods.push_back(change);
  }
  zone.rule_year = static_cast<int>(year) + 1;
}

}  // namespace

std::optional<Zone> ParseZoneFile(std::string_view file) {
  Reader in(file);
  Zone zone{.periods = ReadPeriods(in), .rule = ReadRule(in)};
  if (!in.ok()) return std::nullopt;
  if (zone.rule) CompleteLastYear(*zone.rule, zone);
  return zone;
}

}  // namespace sluice::script
