#include "record/utc_spelling.h"

#include <algorithm>

#include "absl/time/civil_time.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

constexpr size_t kWholeSeconds = sizeof "2026-01-31T23:59:59" - 1;

// The two digits at `at`, or 100 if they are none.
int PairAt(absl::string_view text, size_t at) {
  return IsDigit(text[at]) && IsDigit(text[at + 1]) ? (text[at] - '0') * 10 + text[at + 1] - '0'
                                                    : 100;
}

void SetPair(std::string& text, size_t at, int64_t number) {
  text[at] = static_cast<char>('0' + number / 10);
  text[at + 1] = static_cast<char>('0' + number % 10);
}

}  // namespace

absl::string_view UtcSpellingOfCandidate(absl::string_view text, std::string& storage) {
  const int century = PairAt(text, 0);
  const int year = PairAt(text, 2);
  const int month = PairAt(text, 5);
  const int day = PairAt(text, 8);
  const int hour = PairAt(text, 11);
  const int minute = PairAt(text, 14);
  if (century > 99 || year > 99 || month < 1 || month > 12 || day < 1 || day > 31 || hour > 23 ||
      minute > 59 || PairAt(text, 17) > 60 || text[7] != '-' || text[16] != ':' ||
      (text[10] != 'T' && text[10] != 't' && text[10] != ' ') ||
      (day > 28 && absl::CivilDay(century * 100 + year, month, day).day() != day)) {
    return "";
  }
  size_t end = kWholeSeconds;
  if (end + 1 < text.size() && text[end] == '.' && IsDigit(text[end + 1]))
    end = std::find_if_not(text.begin() + end + 1, text.end(), IsDigit) - text.begin();
  const absl::string_view zone = text.substr(end);
  while (end > kWholeSeconds && (text[end - 1] == '0' || text[end - 1] == '.')) --end;
  const absl::string_view local = text.substr(0, end);
  if (zone.empty()) return local == text && text[10] == 'T' ? text : "";

  int offset = 0;
  if (zone != "Z" && zone != "z") {
    if (zone.size() != 6 || (zone[0] != '+' && zone[0] != '-') || PairAt(zone, 1) > 23 ||
        zone[3] != ':' || PairAt(zone, 4) > 59) {
      return "";
    }
    offset = (PairAt(zone, 1) * 60 + PairAt(zone, 4)) * (zone[0] == '-' ? -1 : 1);
  }
  if (offset == 0 && text[10] == 'T') return local;
  // The seconds stay as they are, so a leap second keeps its place.
  const absl::CivilMinute utc(century * 100 + year, month, day, hour, minute - offset);
  if (utc.year() < 0 || utc.year() > 9999) return "";
  storage.assign(local.data(), local.size());
  SetPair(storage, 0, utc.year() / 100);
  SetPair(storage, 2, utc.year() % 100);
  SetPair(storage, 5, utc.month());
  SetPair(storage, 8, utc.day());
  storage[10] = 'T';
  SetPair(storage, 11, utc.hour());
  SetPair(storage, 14, utc.minute());
  return storage;
}

}  // namespace sluice
