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
  if (IsJsonNumber(text) || RE2::FullMatch(Regex::Piece(text), *kLoose)) {
    return Digits::Parse(text).ToValue(call.arena());
  }
  return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is not a number"));
}

template <Rounding Mode>
Value Round(Call& call) {
  Digits number = Digits::Parse(call.text(0));
  number.Round(call.integer(1), Mode);
  return number.ToValue(call.arena());
}

Value Abs(Call& call) {
  Digits number = Digits::Parse(call.text(0));
  number.negative = false;
  return number.ToValue(call.arena());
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
              {"round(x: number, places?: integer)",
               "`x` rounded to `places` after the point (default 0), half away from zero.",
               {{"round(1.005, 2)", "1.01"}, {"round(-2.5)", "-3"}, {"round(1250, -2)", "1300"}},
               Round<Rounding::kHalfAwayFromZero>},
              {"floor(x: number)",
               "The largest whole number not above `x`.",
               {{"floor(-1.2)", "-2"}},
               Round<Rounding::kFloor>},
              {"ceil(x: number)",
               "The smallest whole number not below `x`.",
               {{"ceil(1.2)", "2"}},
               Round<Rounding::kCeiling>},
              {"abs(x: number)", "`x` without its sign.", {{"abs(-0.5)", "0.5"}}, Abs},
          }};
}

}  // namespace sluice
