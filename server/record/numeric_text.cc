#include "record/numeric_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "record/decimal.h"
#include "record/digits.h"
#include "record/json_text.h"

namespace sluice {

bool SpellsNumber(absl::string_view text) {
  if (text.size() > NumericTextWatch::kMaxBytes) return false;
  if (!absl::ConsumePrefix(&text, "+")) absl::ConsumePrefix(&text, "-");
  while (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) text.remove_prefix(1);
  return !text.empty() && IsDigit(text[0]) && IsJsonNumber(text);
}

int CompareSpelledNumbers(absl::string_view a, absl::string_view b) {
  Arena arena;
  return CompareNumbers(Digits::Parse(a).ToValue(arena).text(),
                        Digits::Parse(b).ToValue(arena).text());
}

std::string NumericTextWarning(absl::string_view code) {
  return absl::StrCat(Code(code),
                      " is text that spells numbers, and as text \"10\" comes before \"9\"; write ",
                      Code(absl::StrCat("number(", code, ")")), " for the numeric order");
}

void NumericTextWatch::AddSlowly(absl::string_view text) {
  saw_other_ = !SpellsNumber(text);
  if (saw_other_) return;
  const auto whole = static_cast<int>(std::min(text.find('.'), text.size()));
  auto& [least, greatest] = extremes_[text[0] == '-' ? -whole : whole];
  if (least.empty() || text < least) least = std::string(text);
  if (text > greatest) greatest = std::string(text);
}

void NumericTextWatch::Merge(const NumericTextWatch& other) {
  saw_other_ = saw_other_ || other.saw_other_;
  for (const auto& [digits, extremes] : other.extremes_) {
    Add(extremes.first);
    Add(extremes.second);
  }
}

bool NumericTextWatch::is_suspect() const {
  if (saw_other_) return false;
  std::vector<absl::string_view> texts;
  for (const auto& [digits, extremes] : extremes_)
    texts.insert(texts.end(), {extremes.first, extremes.second});
  std::ranges::sort(texts);
  return !std::ranges::is_sorted(texts, [](absl::string_view a, absl::string_view b) {
    return CompareSpelledNumbers(a, b) < 0;
  });
}

}  // namespace sluice
