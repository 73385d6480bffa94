#include <re2/re2.h>
#include <algorithm>
#include <memory>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/functions/number_style.h"
#include "expr/regex/regex.h"
#include "record/json/json_text.h"
#include "record/numbers/digits.h"
#include "record/unicode.h"

namespace sluice {
namespace {

absl::StatusOr<std::unique_ptr<const Prepared>> LoadStyle(absl::string_view locale,
                                                          const Limits& /*limits*/) {
  return NumberStyle::For(locale);
}

// `text` is as Digits::Parse() takes it, and is not kept.
Value NumberOf(absl::string_view text, Arena& arena) {
  const Value binary = IsJsonNumber(text) ? ToBinary(Value::Number(text)) : Value();
  return binary.is_binary() ? binary : Digits::Parse(text).ToValue(arena);
}

Value ReadInStyle(const Call& call, const NumberStyle& style) {
  const Evaluator::Scratch text(call.evaluator());
  if (style.Read(Trim(call.text(0)), *text)) return NumberOf(text->view(), call.arena());
  text->Clear();
  style.Write(/*is_negative=*/true, "12345", "6", *text);
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is not a number such as ",
                                Code(text->view())));
}

Value ToNumber(Call& call) {
  static const LazyRE2 kLoose = {R"([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)"};
  if (call[0].is_number()) return call[0];
  if (const auto* style = call.prepared<NumberStyle>(1)) return ReadInStyle(call, *style);
  const absl::string_view text = Trim(call.text(0));
  if (call[0].is_cell() && !text.empty()) return call.AsNumber(call[0]);
  if (IsJsonNumber(text) || RE2::FullMatch(Regex::Piece(text), *kLoose))
    return NumberOf(text, call.arena());
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is not a number",
                                absl::StrContains(text, ',')
                                    ? R"(; for a `,`, name a locale, as in `number(x, "de")`)"
                                    : ""));
}

// ±`digits` × 10^`exponent`, which has no more than `places` after its point.
Value WriteFixed(const Call& call, bool is_negative, absl::string_view digits, int64_t exponent,
                 int64_t places) {
  const int64_t point = std::ssize(digits) + exponent;
  const int64_t whole = std::max<int64_t>(point, 1);
  if (!call.Fits(whole)) return Value::Error();
  char* const padded = call.arena().Allocate(whole + places);
  std::fill_n(padded, whole + places, '0');
  CopyBytes(digits, padded + whole - point);

  const NumberStyle& style = call.has(2) ? *call.prepared<NumberStyle>(2) : NumberStyle::Plain();
  const Evaluator::Scratch text(call.evaluator());
  style.Write(is_negative, absl::string_view(padded, whole),
              absl::string_view(padded + whole, places), *text);
  // No locale has a sign that JSON escapes.
  return call.Checked(Value::PlainText(call.arena().Copy(text->view())));
}

Value FormatInStyle(Call& call) {
  constexpr int64_t kMostPlaces = 100;
  const int64_t places = call.integer(1);
  if (places < 0 || places > kMostPlaces) return call.Wrong(1, "from 0 to 100 places");
  const Value rounded =
      ToBinary(RoundNumber(call[0], places, Rounding::kHalfAwayFromZero, call.arena()));
  if (!rounded.is_binary()) {
    const Digits number = Digits::Parse(rounded.text());
    if (number.is_zero()) return WriteFixed(call, false, "", 0, places);
    return WriteFixed(call, number.negative, number.digits,
                      number.point - std::ssize(number.digits), places);
  }
  if (rounded.coefficient() == 0) return WriteFixed(call, false, "", 0, places);
  const absl::AlphaNum spelling(rounded.coefficient());
  return WriteFixed(call, rounded.coefficient() < 0, absl::StripPrefix(spelling.Piece(), "-"),
                    rounded.exponent(), places);
}

template <Rounding Mode>
Value Round(Call& call) {
  return RoundNumber(call[0], call.integer(1), Mode, call.arena());
}

Value Abs(Call& call) {
  if (const Value number = ToBinary(call[0]);
      number.is_binary() && number.coefficient() != INT64_MIN)
    return Value::Binary(std::abs(number.coefficient()), number.exponent());
  const Value negated = NegateNumber(call[0], call.arena());
  return CompareNumbers(negated, Value::Binary(0)) > 0 ? negated
                                                       : NegateNumber(negated, call.arena());
}

}  // namespace

FunctionFamily NumberFunctions() {
  return {"Numbers",
          {
              {"number(x: text|number, locale?: text) -> number",
               "Parses a string as a number, in JSON's format or in that of `locale`. Anything "
               "else, such as `\"\"` or a misplaced separator, is a record error.",
               {{R"(number(" 007.50"))", "7.5"}, {R"(number("1.234,5", "de"))", "1234.5"}},
               ToNumber,
               {nullptr, LoadStyle}},
              {.signature = "format_number(x: number, places: integer, locale?: text) -> text",
               .description = "`x` as a string with exactly `places` decimals, rounded like "
                              "`round`. It has thousands separators only if you give a `locale`.",
               .examples = {{"format_number(12.3, 2)", R"("12.30")"},
                            {R"(format_number(1234.5, 2, "de"))", R"("1.234,50")"}},
               .run = FormatInStyle,
               .preparers = {nullptr, nullptr, LoadStyle},
               .takes_binary = true},
              {.signature = "round(x: number, places?: integer) -> number",
               .description =
                   "`x` rounded to `places` decimals (by default 0), with halves away from zero.",
               .examples = {{"round(1.005, 2)", "1.01"},
                            {"round(-2.5)", "-3"},
                            {"round(1250, -2)", "1300"}},
               .run = Round<Rounding::kHalfAwayFromZero>,
               .takes_binary = true},
              {.signature = "floor(x: number) -> number",
               .description = "The largest whole number not above `x`.",
               .examples = {{"floor(-1.2)", "-2"}},
               .run = Round<Rounding::kFloor>,
               .takes_binary = true},
              {.signature = "ceil(x: number) -> number",
               .description = "The smallest whole number not below `x`.",
               .examples = {{"ceil(1.2)", "2"}},
               .run = Round<Rounding::kCeiling>,
               .takes_binary = true},
              {.signature = "abs(x: number) -> number",
               .description = "The absolute value of `x`.",
               .examples = {{"abs(-0.5)", "0.5"}},
               .run = Abs,
               .takes_binary = true},
          }};
}

}  // namespace sluice
