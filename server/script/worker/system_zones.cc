#include "script/worker/system_zones.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "script/worker/icu_bundle.h"
#include "script/worker/zone_file.h"

namespace sluice::script {
namespace {

using Resource = IcuBundle::Resource;
using Fields = std::map<std::string, Resource>;
using Names = std::map<std::string, std::string>;

constexpr int32_t kDay = 24 * kHour;

std::string ReadSystemFile(const std::string& name) {
  std::ostringstream text;
  text << std::ifstream("/usr/share/zoneinfo/" + name).rdbuf();
  return std::move(text).str();
}

// Calls `use` with the first three words of each line.
template <typename Use>
void ForEachLine(const std::string& name, Use use) {
  std::istringstream file(ReadSystemFile(name));
  for (std::string line; std::getline(file, line);) {
    std::array<std::string, 3> words;
    size_t at = 0;
    for (std::string& word : words) {
      const size_t end = std::min(line.find_first_of(" \t", at), line.size());
      word = line.substr(at, end - at);
      at = std::min(end + 1, line.size());
    }
    use(words[0], words[1], words[2]);
  }
}

// Appends the month, day, weekday, time and kind of time, as icu::SimpleTimeZone takes them. Its
// times are within the day, so "Thursday from the 22nd, at 26:00" becomes "Friday from the 23rd, at
// 2:00". False if that could leave the month.
bool AppendChange(const YearlyChange& change, std::vector<int32_t>& rule) {
  constexpr int32_t kWallTime = 0;
  namespace chrono = std::chrono;
  const auto shift = change.time == kDay
                         ? chrono::days(0)
                         : chrono::floor<chrono::days>(chrono::seconds(change.time));
  const auto days = static_cast<int32_t>(shift.count());
  const auto month = static_cast<int32_t>(unsigned{change.month}) - 1;
  const auto weekday = static_cast<int32_t>((change.weekday + shift).c_encoding()) + 1;
  const bool last = change.week == YearlyChange::kLastWeek;
  if (last && days == 0) {
    rule.insert(rule.end(), {month, -1, weekday, change.time, kWallTime});
    return true;
  }
  const auto length =
      static_cast<int32_t>(unsigned{(chrono::year(1970) / change.month / chrono::last).day()});
  const int32_t from = (last ? length - 6 : static_cast<int32_t>(change.week) * 7 - 6) + days;
  rule.insert(rule.end(), {month, from, -weekday, change.time - days * kDay, kWallTime});
  return from >= 1 && from + 6 <= length && !(last && change.month == chrono::February);
}

// For each period, its standard offset and what daylight saving adds. ICU names a time by whether
// the latter is 0, and expects summer to be the exception even where, as in Ireland, winter is.
std::vector<std::array<int32_t, 2>> SplitOffsets(const std::vector<ZonePeriod>& periods) {
  std::vector<std::array<int32_t, 2>> offsets;
  offsets.reserve(periods.size());
  int32_t standard = periods.front().offset;
  std::optional<int32_t> winter;
  for (const ZonePeriod& period : periods) {
    int32_t saving = 0;
    if (!period.is_daylight) {
      standard = period.offset;
      saving = std::max(0, standard - winter.value_or(standard));
    } else if (period.offset >= standard) {
      saving = period.offset > standard ? period.offset - standard : kHour;
    }
    winter = period.offset < standard ? std::optional(period.offset) : std::nullopt;
    offsets.push_back({period.offset - saving, saving});
  }
  return offsets;
}

// Builds the bundle `zoneinfo64`, in which ICU keeps its zones.
class ZoneBundle {
 public:
  void Add(const std::string& name, const Zone& zone) {
    Fields fields;
    if (zone.rule && !AddRule(name, *zone.rule, zone.rule_year, fields)) return;
    if (AddPeriods(zone.periods, fields)) zones_[name] = bundle_.Table(fields);
  }

  // `links` has the zone for each other name, and `countries` the country for each name.
  bool Install(const Names& links, const Names& countries) && {
    Names targets;
    for (const auto& [name, zone] : zones_) targets[name] = name;
    for (const auto& [name, target] : links) {
      if (zones_.contains(target)) targets[name] = target;
    }
    std::vector<Resource> names;
    std::vector<Resource> zones;
    std::vector<Resource> regions;
    for (const auto& [name, target] : targets) {
      names.push_back(bundle_.Text(name));
      zones.push_back(name == target ? zones_[name]
                                     : IcuBundle::Integer(static_cast<int32_t>(
                                           std::distance(targets.begin(), targets.find(target)))));
      const auto country = countries.find(countries.contains(name) ? name : target);
      regions.push_back(bundle_.Text(country == countries.end() ? "001" : country->second));
    }
    const Resource root = bundle_.Table({{"Names", bundle_.Array(names)},
                                         {"Zones", bundle_.Array(zones)},
                                         {"Regions", bundle_.Array(regions)},
                                         {"Rules", bundle_.Table(rules_)},
                                         {"TZVersion", bundle_.Text("system")}});
    return std::move(bundle_).Install("zoneinfo64", root);
  }

 private:
  bool AddRule(const std::string& name, YearlyRule rule, int year, Fields& fields) {
    auto& [summer, winter] = rule;
    if (summer.offset_after < winter.offset_after) std::swap(summer, winter);
    std::vector<int32_t> numbers;
    if (!AppendChange(summer, numbers) || !AppendChange(winter, numbers)) return false;
    numbers.push_back(summer.offset_after - winter.offset_after);
    rules_[name] = bundle_.Integers(numbers);
    fields["finalRule"] = bundle_.Text(name);
    fields["finalRaw"] = IcuBundle::Integer(winter.offset_after);
    fields["finalYear"] = IcuBundle::Integer(year);
    return true;
  }

  bool AddPeriods(const std::vector<ZonePeriod>& periods, Fields& fields) {
    const std::vector<std::array<int32_t, 2>> offsets = SplitOffsets(periods);
    std::vector<std::array<int32_t, 2>> types = {offsets.front()};
    std::vector<uint8_t> type_indexes;
    std::vector<int32_t> early;
    std::vector<int32_t> middle;
    std::vector<int32_t> late;
    for (size_t i = 1; i < periods.size(); ++i) {
      const size_t index = std::ranges::find(types, offsets[i]) - types.begin();
      if (index > UINT8_MAX) return false;
      if (index == types.size()) types.push_back(offsets[i]);
      type_indexes.push_back(index);
      // A time beyond 32 bits takes two numbers.
      const int64_t start = periods[i].start;
      const bool fits = std::in_range<int32_t>(start);
      std::vector<int32_t>& beyond = start < 0 ? early : late;
      if (!fits) beyond.push_back(static_cast<int32_t>(start >> 32));
      (fits ? middle : beyond).push_back(static_cast<int32_t>(start));
    }
    std::vector<int32_t> type_offsets;
    for (const auto& type : types)
      type_offsets.insert(type_offsets.end(), type.begin(), type.end());
    fields["transPre32"] = bundle_.Integers(early);
    fields["trans"] = bundle_.Integers(middle);
    fields["transPost32"] = bundle_.Integers(late);
    fields["typeOffsets"] = bundle_.Integers(type_offsets);
    fields["typeMap"] = bundle_.Bytes(type_indexes);
    return true;
  }

  IcuBundle bundle_;
  Fields zones_;
  Fields rules_;
};

}  // namespace

bool UseSystemZones() {
  ZoneBundle bundle;
  // These work without tzdata.
  bundle.Add("Etc/UTC", Zone());
  bundle.Add("Etc/Unknown", Zone());
  Names links = {{"UTC", "Etc/UTC"}};
  ForEachLine("tzdata.zi", [&](const auto& kind, const auto& name, const auto& other_name) {
    if (kind == "L") links[other_name] = name;
    if (kind != "Z") return;
    if (const std::optional<Zone> zone = ParseZoneFile(ReadSystemFile(name)))
      bundle.Add(name, *zone);
  });
  Names countries;
  ForEachLine("zone.tab", [&](const auto& country, const auto& /*place*/, const auto& name) {
    if (!country.starts_with('#')) countries[name] = country;
  });
  return std::move(bundle).Install(links, countries);
}

}  // namespace sluice::script
