#include "record/numbers/numeric_text.h"

#include <algorithm>
#include <vector>

#include "absl/strings/strip.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"
#include "record/numbers/digits.h"

namespace sluice {

namespace {

// Whether it is short, and a JSON number but for a plus sign or leading zeros.
bool SpellsNumber(absl::string_view text) {
  constexpr size_t kMaxBytes = 40;
  if (text.size() > kMaxBytes) return false;
  if (!absl::ConsumePrefix(&text, "+")) absl::ConsumePrefix(&text, "-");
  while (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) text.remove_prefix(1);
  return !text.empty() && IsDigit(text[0]) && IsJsonNumber(text);
}

int CompareSpelledNumbers(absl::string_view a, absl::string_view b) {
  Arena arena;
  return CompareNumbers(Digits::Parse(a).ToValue(arena).text(),
                        Digits::Parse(b).ToValue(arena).text());
}

}  // namespace

bool NumericTextWatch::Add(absl::string_view text) {
  if (!SpellsNumber(text)) return false;
  const auto whole = static_cast<int>(std::min(text.find('.'), text.size()));
  auto& [least, greatest] = extremes_[text[0] == '-' ? -whole : whole];
  if (least.empty() || text < least) least = std::string(text);
  if (text > greatest) greatest = std::string(text);
  return true;
}

void NumericTextWatch::Merge(const NumericTextWatch& other) {
  for (const absl::string_view text : other.Extremes()) Add(text);
}

std::vector<absl::string_view> NumericTextWatch::Extremes() const {
  std::vector<absl::string_view> texts;
  for (const auto& [digits, extremes] : extremes_)
    texts.insert(texts.end(), {extremes.first, extremes.second});
  return texts;
}

bool NumericTextWatch::is_suspect() const {
  std::vector<absl::string_view> texts = Extremes();
  std::ranges::sort(texts);
  return !std::ranges::is_sorted(texts, [](absl::string_view a, absl::string_view b) {
    return CompareSpelledNumbers(a, b) < 0;
  });
}

}  // namespace sluice
