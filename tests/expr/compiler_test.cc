#include "expr/compiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"

namespace sluice {
namespace {

using ::testing::HasSubstr;

// Empty if `code` compiles.
std::string FaultOf(absl::string_view code) {
  const Limits limits;
  Arena arena;
  size_t footprint = 0;
  const std::vector<std::string> params;
  return std::string(
      CompileExpression(code, {limits, arena, params, footprint}).status().message());
}

TEST(CompilerTest, ADateIsNoArithmetic) {
  for (const char* date : {"2024-10-15", "2024-01-05", "2024-1-5", "9999-12-31", "2024/10/15",
                           "15-10-2024", "10/15/2024", "2024-10"}) {
    EXPECT_THAT(FaultOf(absl::StrCat("day >= ", date, " && ok")),
                HasSubstr(absl::StrCat("needs quotes: `\"", date, "\"`")));
  }
  for (const char* sum : {"2024 - 10 - 15", "10-2-3", "2024-1990", "2024-1", "2024-10.5",
                          "ms/1000/60/60", "bits/2048/8/2"}) {
    EXPECT_EQ(FaultOf(sum), "") << sum;
  }
}

TEST(CompilerTest, AFormatMustMeanOneInstant) {
  const std::pair<const char*, const char*> formats[] = {
      {"%F %H:%M %p", "`%I`"},
      {"%F %I:%M", "needs `%p`"},
      {"%b %d %T", "no year"},
      {"%Y-W%W", "needs a day"},
      {"%Y %d", "needs a month"},
      {"%Y-%m %H", "`%d`"},
      {"%Y-%m %a", "`%d`"},
      {"%Y-%m-%d %M", "needs `%H`"},
      {"%F %H:%m", "minutes are `%M`"},
      {"%F %H:%S", "`%M`"},
      {"%F %R.%f", "needs the seconds"},
      {"%G-%V-%u", "not read"},
      {"%F %q", "`%q` is no specifier"},
      {"%F %", "`%` is no specifier"},
      {"yyyy-MM-dd", "%Y-%m-%d"},
  };
  for (const auto& [format, advice] : formats) {
    EXPECT_THAT(FaultOf(absl::StrCat("try(time(t, '", format, "'), null)")), HasSubstr(advice));
  }
}

TEST(CompilerTest, TryHidesNoWrongConstant) {
  for (const char* call : {"format_time(t, '%Y %Q')", "format_time(t, '%F', 'Europe/Olso')",
                           "time(t, f, 'CEST+')", "phone(p, 'UK')", "matches(s, '(')"}) {
    EXPECT_NE(FaultOf(absl::StrCat("try(", call, ", null)")), "") << call;
  }
}

}  // namespace
}  // namespace sluice
