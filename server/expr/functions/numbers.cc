#include <re2/re2.h>

#include "absl/strings/str_cat.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/regex.h"
#include "record/digits.h"
#include "record/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

Value ToNumber(Call& call) {
  static const LazyRE2 kLoose = {R"([+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)"};
  if (call[0].is_number()) return call[0];
  const absl::string_view text = Trim(call.text(0));
  if (const Value binary = IsJsonNumber(text) ? ToBinary(Value::Number(text)) : Value();
      binary.is_binary())
    return binary;
  if (IsJsonNumber(text) || RE2::FullMatch(Regex::Piece(text), *kLoose)) {
    return Digits::Parse(text).ToValue(call.arena());
  }
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is not a number"));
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
              {"number(x: text|number)",
               "The number that the text spells. Anything else, such as `\"1,5\"` or `\"\"`, is a "
               "record error.",
               {{R"(number(" 007.50"))", "7.5"}},
               ToNumber},
              {.signature = "round(x: number, places?: integer)",
               .description =
                   "`x` rounded to `places` after the point (default 0), half away from zero.",
               .examples = {{"round(1.005, 2)", "1.01"},
                            {"round(-2.5)", "-3"},
                            {"round(1250, -2)", "1300"}},
               .run = Round<Rounding::kHalfAwayFromZero>,
               .takes_binary = true},
              {.signature = "floor(x: number)",
               .description = "The largest whole number not above `x`.",
               .examples = {{"floor(-1.2)", "-2"}},
               .run = Round<Rounding::kFloor>,
               .takes_binary = true},
              {.signature = "ceil(x: number)",
               .description = "The smallest whole number not below `x`.",
               .examples = {{"ceil(1.2)", "2"}},
               .run = Round<Rounding::kCeiling>,
               .takes_binary = true},
              {.signature = "abs(x: number)",
               .description = "`x` without its sign.",
               .examples = {{"abs(-0.5)", "0.5"}},
               .run = Abs,
               .takes_binary = true},
          }};
}

}  // namespace sluice
