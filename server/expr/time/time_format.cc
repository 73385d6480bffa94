#include "expr/time/time_format.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using PartType = TimePart::Type;
using Case = TimePart::Case;

constexpr size_t kMaxFormat = 1024;
constexpr int kMaxWidth = 64;

struct Letter {
  char letter;
  PartType type;
  uint8_t width = 0;
  char padding = '0';
};

constexpr auto kLetters = std::to_array<Letter>({
    {'Y', PartType::kYear, 4},
    {'y', PartType::kShortYear, 2},
    {'C', PartType::kCentury, 2},
    {'G', PartType::kIsoYear},
    {'g', PartType::kShortIsoYear, 2},
    {'m', PartType::kMonth, 2},
    {'d', PartType::kDay, 2},
    {'e', PartType::kDay, 2, ' '},
    {'j', PartType::kDayOfYear, 3},
    {'U', PartType::kSundayWeek, 2},
    {'W', PartType::kMondayWeek, 2},
    {'V', PartType::kIsoWeek, 2},
    {'w', PartType::kWeekday},
    {'u', PartType::kIsoWeekday},
    {'H', PartType::kHour, 2},
    {'k', PartType::kHour, 2, ' '},
    {'I', PartType::kHour12, 2},
    {'l', PartType::kHour12, 2, ' '},
    {'M', PartType::kMinute, 2},
    {'S', PartType::kSecond, 2},
    {'s', PartType::kEpoch, 0, ' '},
    {'L', PartType::kFraction, 3},
    {'f', PartType::kFraction, 6},
    {'N', PartType::kFraction, 9},
    {'B', PartType::kMonthName, 0, ' '},
    {'b', PartType::kMonthName, 0, ' '},
    {'h', PartType::kMonthName, 0, ' '},
    {'A', PartType::kWeekdayName, 0, ' '},
    {'a', PartType::kWeekdayName, 0, ' '},
    {'p', PartType::kMeridiem, 0, ' '},
    {'P', PartType::kMeridiem, 0, ' '},
    {'Z', PartType::kZoneName, 0, ' '},
    {'z', PartType::kOffset},
});

// What a letter is short for, or "".
absl::string_view ExpansionOf(char letter) {
  constexpr auto kExpansions = std::to_array<std::pair<char, absl::string_view>>({
      {'F', "%Y-%m-%d"},
      {'D', "%m/%d/%y"},
      {'x', "%m/%d/%y"},
      {'T', "%H:%M:%S"},
      {'X', "%H:%M:%S"},
      {'R', "%H:%M"},
      {'r', "%I:%M:%S %p"},
      {'c', "%a %b %e %H:%M:%S %-Y"},
      {'n', "\n"},
      {'t', "\t"},
  });
  const auto* found = std::ranges::find(kExpansions, letter, [](auto pair) { return pair.first; });
  return found == kExpansions.end() ? "" : found->second;
}

// `%`, flags, a point, a width, a modifier, colons and a letter, as in `%-d`, `%.3f` and `%:z`.
struct Specifier {
  // `text` starts with its `%`.
  static Specifier Read(absl::string_view text) {
    Specifier result;
    absl::string_view rest = text.substr(1);
    const auto take_width = [&] {
      for (; !rest.empty() && IsDigit(rest[0]); rest.remove_prefix(1)) {
        result.width = std::min(std::max(result.width, 0) * 10 + (rest[0] - '0'), kMaxWidth + 1);
      }
    };
    result.flags = rest.substr(0, rest.find_first_not_of("-_0^#"));
    rest.remove_prefix(result.flags.size());
    result.has_point = absl::ConsumePrefix(&rest, ".");
    take_width();
    // C's `E` and `O` ask for a locale's other calendar and digits, of which there are none here.
    // abseil's `%Ez`, `%E*z`, `%E3S`, `%E*S`, `%E3f`, `%E*f`, `%E4Y` and `%ET` use the first.
    result.extended = absl::ConsumePrefix(&rest, "E");
    if (!result.extended) absl::ConsumePrefix(&rest, "O");
    if (result.extended && result.width < 0) {
      result.starred = absl::ConsumePrefix(&rest, "*");
      if (!result.starred) take_width();
    }
    while (absl::ConsumePrefix(&rest, ":")) ++result.colons;
    size_t length = 0;
    if (!rest.empty()) {
      result.letter = rest[0];
      NextCodePoint(rest, length);
    }
    result.text = text.substr(0, text.size() - rest.size() + length);
    return result;
  }

  bool has_flag(char flag) const { return absl::StrContains(flags, flag); }

  absl::string_view text;
  absl::string_view flags;
  bool has_point = false;
  int width = -1;
  bool extended = false;
  bool starred = false;
  int colons = 0;
  char letter = '\0';
};

void ApplyFlags(const Specifier& specifier, TimePart& part) {
  for (const char flag : specifier.flags) {
    if (flag == '-') part.width = 0;
    if (flag == '_' || flag == '-') part.padding = ' ';
    if (flag == '0') part.padding = '0';
    if (flag == '^') part.letter_case = Case::kUpper;
    if (flag == '#')
      part.letter_case = part.type >= PartType::kMeridiem ? Case::kLower : Case::kUpper;
  }
  if (specifier.letter == 'P') part.letter_case = Case::kLower;
  part.abbreviated = absl::StrContains("abh", specifier.letter);
  part.width = std::max<int>(part.width, specifier.width);
}

class FormatParser {
 public:
  absl::StatusOr<std::vector<TimePart>> Parse(absl::string_view format) && {
    RETURN_IF_ERROR(AddAll(format));
    for (size_t i = 0; i + 1 < parts_.size(); ++i) {
      if (parts_[i].type != PartType::kEpoch) continue;
      const bool is_point = parts_[i + 1].text == "." || parts_[i + 1].text == ",";
      const size_t next = i + (is_point ? 2 : 1);
      if (next < parts_.size() && parts_[next].type == PartType::kFraction) {
        parts_[i].is_decimal = parts_[next].is_decimal = true;
      }
    }
    return std::move(parts_);
  }

 private:
  absl::Status AddAll(absl::string_view format) {
    for (size_t at = 0; at < format.size();) {
      if (format[at] != '%' || format.substr(at, 2) == "%%") {
        if (parts_.empty() || parts_.back().type != PartType::kLiteral) parts_.emplace_back();
        parts_.back().text += format[at];
        at += format[at] == '%' ? 2 : 1;
        continue;
      }
      const Specifier specifier = Specifier::Read(format.substr(at));
      const size_t first = parts_.size();
      if (!Add(specifier)) {
        return FaultAt(at, absl::StrCat(Code(specifier.text),
                                        " is no specifier of a time format; those are such as "
                                        "`%Y-%m-%d %H:%M:%S.%3f %z`, and a percent sign is `%%`"));
      }
      for (size_t i = first; i < parts_.size(); ++i) {
        if (parts_[i].type == PartType::kLiteral) continue;
        parts_[i].text = std::string(specifier.text);
        parts_[i].offset = at;
        if (specifier.has_flag('^') && parts_[i].letter_case == Case::kAsIs) {
          parts_[i].letter_case = Case::kUpper;
        }
      }
      at += specifier.text.size();
    }
    return absl::OkStatus();
  }

  // False if there is no such specifier.
  bool Add(const Specifier& specifier) {
    const char letter = specifier.letter;
    if (specifier.width > kMaxWidth || specifier.colons > (letter == 'z' ? 3 : 0) ||
        (specifier.has_point && letter != 'f') ||
        (specifier.starred && !absl::StrContains("Sfz", letter))) {
      return false;
    }
    if (specifier.text == "%ET") {
      parts_.push_back({PartType::kLetterT});
      return true;
    }
    if (const absl::string_view expansion = ExpansionOf(letter); !expansion.empty()) {
      return specifier.width < 0 && AddAll(expansion).ok();
    }
    const auto* found = std::ranges::find(kLetters, letter, &Letter::letter);
    if (found == kLetters.end()) return false;
    TimePart& part = parts_.emplace_back(TimePart{found->type, found->width, found->padding});
    if (part.type == PartType::kOffset) {
      part.colons = specifier.starred ? 2 : (specifier.extended ? 1 : specifier.colons);
      return specifier.flags.empty() && specifier.width < 0;
    }
    if (part.type == PartType::kFraction) {
      part.has_point = specifier.has_point;
      if (specifier.starred || specifier.has_point) part.width = 0;
      if (specifier.width > 0) part.width = specifier.width;
      if (specifier.width == 0) parts_.pop_back();
      return specifier.flags.empty();
    }
    if (letter == 'S' && specifier.extended && (specifier.starred || specifier.width >= 0)) {
      if (specifier.width == 0) return true;
      parts_.push_back({.type = PartType::kFraction,
                        .width = static_cast<uint8_t>(std::max(specifier.width, 0)),
                        .has_point = true});
      return true;
    }
    ApplyFlags(specifier, part);
    return true;
  }

  std::vector<TimePart> parts_;
};

}  // namespace

absl::StatusOr<std::vector<TimePart>> ParseTimeFormat(absl::string_view format) {
  if (format.size() > kMaxFormat) {
    return FaultAt(0, absl::StrCat("the time format is longer than ", kMaxFormat, " bytes"));
  }
  if (!absl::StrContains(format, '%')) {
    return FaultAt(0,
                   absl::StrCat(Code(format),
                                " is no strftime format; write one such as `%Y-%m-%d %H:%M:%S`"));
  }
  return FormatParser().Parse(format);
}

}  // namespace sluice
