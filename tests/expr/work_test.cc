// Work that would grow faster than its input is refused, and no other.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "expr/compiler.h"
#include "expr/regex/regex_lookahead.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

std::string Repeated(absl::string_view text, size_t count) {
  std::string result;
  while (count-- > 0) absl::StrAppend(&result, text);
  return result;
}

// The result's JSON, or the message of a refusal by a limit.
std::string Evaluate(absl::string_view code, const std::string& json) {
  const Limits limits;
  const Cancellation cancellation;
  Evaluator evaluator(limits, cancellation);
  Arena arena;
  size_t footprint = 0;
  const std::vector<std::string> params;
  const auto expr = CompileExpression(code, {limits, arena, params, footprint});
  const Value result = expr.value()->Eval(evaluator.parser().Parse(json, arena), evaluator);
  if (!result.failed()) return result.ToJson();
  EXPECT_EQ(ProblemOf(evaluator.aborted()).kind, ProblemKind::kLimit);
  return std::string(evaluator.aborted().message());
}

TEST(WorkTest, AReplacementThatRereadsItsTextIsRefused) {
  const char* code = R"(try(length(regex_replace($, "a.*z|a", "__")), 0))";
  EXPECT_EQ(Evaluate(code, QuoteJson(Repeated("a", 5000))), "10000");
  EXPECT_THAT(Evaluate(code, QuoteJson(Repeated("a", 200'000))), HasSubstr("too much work"));
  // The search ends with the line.
  EXPECT_EQ(Evaluate(code, QuoteJson(Repeated("a short line\n", 50'000))), "700000");
}

TEST(WorkTest, OrdinaryReplacementsTakeLongTexts) {
  const std::string text = QuoteJson(Repeated("<b>é 12</b> ", 50'000));
  const std::pair<const char*, int> lengths[] = {
      {R"(\s+)", 10}, {"<.*?>", 5}, {"<[^>]+>", 5}, {R"(\b\d{2,}\b)", 10}, {"x*", 12}};
  for (const auto& [pattern, length] : lengths) {
    EXPECT_EQ(Evaluate(absl::StrCat("length(regex_replace($, '", pattern, "', ''))"), text),
              absl::StrCat(length * 50'000));
  }
}

TEST(WorkTest, LookaheadIsMeasuredThroughAllOfRe2sSyntax) {
  const std::string text = Repeated("a", 100) + Repeated("é", 100) + Repeated("\n", 1000);
  for (const char* rest :
       {".*", "[^]\\n[:digit:]]+", R"(\pL*\p{Greek}?)", R"((?i:A|\x{e9}|\xe8){2,})",
        R"((?P<n>\141|\Qé\E)*?)", R"(a{1,99}\B?é*{?)"}) {
    const size_t bytes = RegexLookahead(absl::StrCat("a", rest, "z|a")).Measure(text, 0, 1);
    EXPECT_EQ(bytes, 256) << rest;  // The search reads 299.
    EXPECT_EQ(RegexLookahead(absl::StrCat("a|a", rest, "z")).Measure(text, 0, 1), 0) << rest;
  }
}

TEST(WorkTest, AJsonPathThatRereadsItsInputIsRefused) {
  const std::string wide = absl::StrCat(R"({"s":")", Repeated("a", 100'000), R"(","v":[)",
                                        Repeated("1,", 50'000), "1]}");
  for (const char* path : {"$.v[?length($.s) == @]", "$.v[?search($.s, 'z')]", "$.v[?$.s < $.s]"}) {
    EXPECT_THAT(Evaluate(absl::StrCat("try(query($, \"", path, "\"), 0)"), wide),
                HasSubstr("too much work"));
  }
  EXPECT_THAT(
      Evaluate("query($, '$..[?@..[?@..[?@..[?@..x]]]]')", Repeated("[", 200) + Repeated("]", 200)),
      HasSubstr("too much work"));
}

TEST(WorkTest, AFilterMayAskAboutTheWholeInput) {
  const std::string json = absl::StrCat(R"({"limit":1,"v":[)", Repeated("1,", 200'000), "2]}");
  EXPECT_EQ(Evaluate("query($, '$.v[?@ > value($..limit) && count($.v[*]) > 9]')", json), "[2]");
}

}  // namespace
}  // namespace sluice
