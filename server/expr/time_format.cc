#include "expr/time_format.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/fault.h"
#include "record/json_text.h"

namespace sluice {
namespace {

using Type = TimePart::Type;
using Case = TimePart::Case;

constexpr size_t kMaxFormat = 1024;
constexpr int kMaxWidth = 64;

struct Letter {
  char letter;
  Type type;
  uint8_t width = 0;
  char padding = '0';
};

constexpr auto kLetters = std::to_array<Letter>({
    {'Y', Type::kYear, 4},
    {'y', Type::kShortYear, 2},
    {'C', Type::kCentury, 2},
    {'G', Type::kIsoYear},
    {'g', Type::kShortIsoYear, 2},
    {'m', Type::kMonth, 2},
    {'d', Type::kDay, 2},
    {'e', Type::kDay, 2, ' '},
    {'j', Type::kDayOfYear, 3},
    {'U', Type::kSundayWeek, 2},
    {'W', Type::kMondayWeek, 2},
    {'V', Type::kIsoWeek, 2},
    {'w', Type::kWeekday},
    {'u', Type::kIsoWeekday},
    {'H', Type::kHour, 2},
    {'k', Type::kHour, 2, ' '},
    {'I', Type::kHour12, 2},
    {'l', Type::kHour12, 2, ' '},
    {'M', Type::kMinute, 2},
    {'S', Type::kSecond, 2},
    {'s', Type::kEpoch, 0, ' '},
    {'L', Type::kFraction, 3},
    {'f', Type::kFraction, 6},
    {'N', Type::kFraction, 9},
    {'B', Type::kMonthName, 0, ' '},
    {'b', Type::kMonthName, 0, ' '},
    {'h', Type::kMonthName, 0, ' '},
    {'A', Type::kWeekdayName, 0, ' '},
    {'a', Type::kWeekdayName, 0, ' '},
    {'p', Type::kMeridiem, 0, ' '},
    {'P', Type::kMeridiem, 0, ' '},
    {'Z', Type::kZoneName, 0, ' '},
    {'z', Type::kOffset},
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
    if (flag == '#') part.letter_case = part.type >= Type::kMeridiem ? Case::kLower : Case::kUpper;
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
      if (parts_[i].type != Type::kEpoch) continue;
      const bool is_point = parts_[i + 1].text == "." || parts_[i + 1].text == ",";
      const size_t next = i + (is_point ? 2 : 1);
      if (next < parts_.size() && parts_[next].type == Type::kFraction) {
        parts_[i].is_decimal = parts_[next].is_decimal = true;
      }
    }
    return std::move(parts_);
  }

 private:
  absl::Status AddAll(absl::string_view format) {
    for (size_t at = 0; at < format.size();) {
      if (format[at] != '%' || format.substr(at, 2) == "%%") {
        if (parts_.empty() || parts_.back().type != Type::kLiteral) parts_.emplace_back();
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
        if (parts_[i].type == Type::kLiteral) continue;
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
      parts_.push_back({Type::kLetterT});
      return true;
    }
    if (const absl::string_view expansion = ExpansionOf(letter); !expansion.empty()) {
      return specifier.width < 0 && AddAll(expansion).ok();
    }
    const auto* found = std::ranges::find(kLetters, letter, &Letter::letter);
    if (found == kLetters.end()) return false;
    TimePart& part = parts_.emplace_back(TimePart{found->type, found->width, found->padding});
    if (part.type == Type::kOffset) {
      part.colons = specifier.starred ? 2 : (specifier.extended ? 1 : specifier.colons);
      return specifier.flags.empty() && specifier.width < 0;
    }
    if (part.type == Type::kFraction) {
      part.has_point = specifier.has_point;
      if (specifier.starred || specifier.has_point) part.width = 0;
      if (specifier.width > 0) part.width = specifier.width;
      if (specifier.width == 0) parts_.pop_back();
      return specifier.flags.empty();
    }
    if (letter == 'S' && specifier.extended && (specifier.starred || specifier.width >= 0)) {
      if (specifier.width == 0) return true;
      parts_.push_back({.type = Type::kFraction,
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
