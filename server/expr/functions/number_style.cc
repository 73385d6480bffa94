#include "expr/functions/number_style.h"

#include <unicode/decimfmt.h>
#include <unicode/numberformatter.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// Signs that people type for one another.
constexpr auto kSpaceSigns = std::to_array<absl::string_view>({" ", "\u00A0", "\u202F"});
constexpr auto kApostropheSigns = std::to_array<absl::string_view>({"'", "’"});

std::string Utf8Of(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

}  // namespace

const NumberStyle& NumberStyle::Plain() {
  static const NumberStyle* const kPlain = new NumberStyle;
  return *kPlain;
}

absl::StatusOr<std::unique_ptr<const NumberStyle>> NumberStyle::For(absl::string_view locale) {
  using Symbols = icu::DecimalFormatSymbols;
  const std::string name = LocaleName(locale);
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::NumberFormat> any(
      name.empty() ? nullptr : icu::NumberFormat::createInstance(name.c_str(), status));
  const auto* format = dynamic_cast<const icu::DecimalFormat*>(any.get());
  if (format == nullptr) {
    return FaultAt(
        0, absl::StrCat("unknown locale ", Code(locale), "; write one such as `de` or `sv-SE`"));
  }

  auto style = std::make_unique<NumberStyle>();
  const Symbols& symbols = *format->getDecimalFormatSymbols();
  icu::UnicodeString minus;
  style->minus_ = Utf8Of(format->getNegativePrefix(minus));
  style->point_ = Utf8Of(symbols.getSymbol(Symbols::kDecimalSeparatorSymbol));
  style->group_sign_ = Utf8Of(symbols.getSymbol(Symbols::kGroupingSeparatorSymbol));
  if (symbols.getConstDigitSymbol(0) != u"0") {
    style->digits_.emplace();
    for (int digit = 0; digit < 10; ++digit)
      (*style->digits_)[digit] = Utf8Of(symbols.getConstDigitSymbol(digit));
  }
  if (format->getGroupingSize() <= 0) return style;
  style->last_group_ = style->other_groups_ = format->getGroupingSize();
  if (format->getSecondaryGroupingSize() > 0)
    style->other_groups_ = format->getSecondaryGroupingSize();

  // Spanish, for one, has 1000 but 10.000.
  const auto formatter = icu::number::NumberFormatter::withLocale(name.c_str());
  for (int64_t power = 1, digits = 1; digits < 10 && style->least_grouped_ == SIZE_MAX;
       power *= 10, ++digits) {
    if (absl::StrContains(Utf8Of(formatter.formatInt(power, status).toString(status)),
                          style->group_sign_))
      style->least_grouped_ = digits;
  }
  return style;
}

void NumberStyle::Write(bool is_negative, absl::string_view whole, absl::string_view fraction,
                        Buffer& out) const {
  if (is_negative) out.Append(minus_);
  for (const bool is_grouped = whole.size() >= least_grouped_;
       is_grouped && whole.size() > last_group_;) {
    const size_t count = (whole.size() - last_group_ - 1) % other_groups_ + 1;
    WriteDigits(whole.substr(0, count), out);
    out.Append(group_sign_);
    whole.remove_prefix(count);
  }
  WriteDigits(whole, out);
  if (!fraction.empty()) out.Append(point_);
  WriteDigits(fraction, out);
}

void NumberStyle::WriteDigits(absl::string_view digits, Buffer& out) const {
  if (!digits_) return out.Append(digits);
  for (const char digit : digits) out.Append((*digits_)[digit - '0']);
}

bool NumberStyle::Read(absl::string_view text, Buffer& out) const {
  if (absl::ConsumePrefix(&text, minus_) || absl::ConsumePrefix(&text, "-") ||
      absl::ConsumePrefix(&text, "−")) {
    out.Append('-');
  } else {
    absl::ConsumePrefix(&text, "+");
  }
  const bool starts_with_zero = absl::StartsWith(text, "0");
  size_t group = ReadDigits(text, out);
  size_t digits = group;
  if (TakeGroupSign(text)) {
    if (group == 0 || group > other_groups_ || starts_with_zero) return false;
    for (group = ReadDigits(text, out); TakeGroupSign(text); group = ReadDigits(text, out)) {
      if (group != other_groups_) return false;
    }
    if (group != last_group_) return false;
  }
  if (absl::ConsumePrefix(&text, point_)) {
    out.Append('.');
    digits += ReadDigits(text, out);
  }
  return digits > 0 && text.empty();
}

size_t NumberStyle::ReadDigits(absl::string_view& text, Buffer& out) const {
  const auto take = [&](const std::string& digit) { return absl::ConsumePrefix(&text, digit); };
  for (size_t count = 0;; ++count) {
    if (!text.empty() && IsDigit(text.front())) {
      out.Append(text.front());
      text.remove_prefix(1);
      continue;
    }
    const auto digit = digits_ ? std::ranges::find_if(*digits_, take) - digits_->begin() : 10;
    if (digit == 10) return count;
    out.Append(static_cast<char>('0' + digit));
  }
}

bool NumberStyle::TakeGroupSign(absl::string_view& text) const {
  if (last_group_ == 0 || text.empty()) return false;
  const auto take = [&](absl::string_view sign) { return absl::ConsumePrefix(&text, sign); };
  const auto take_like = [&](const auto& signs) {
    return std::ranges::count(signs, absl::string_view(group_sign_)) > 0 &&
           std::ranges::any_of(signs, take);
  };
  return take(group_sign_) || take_like(kSpaceSigns) || take_like(kApostropheSigns);
}

}  // namespace sluice
