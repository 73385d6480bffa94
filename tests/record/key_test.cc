#include "record/key.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "record/json/json_parser.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

int Sign(int order) { return static_cast<int>(order > 0) - static_cast<int>(order < 0); }

TEST(KeyTest, FollowsTheOneOrder) {
  // Each row is equal in itself, and less than the next.
  const std::vector<std::vector<std::string>> rows = {
      {"false"},
      {"true"},
      {"-1e99999999999999999999"},
      {"-1e200"},
      {"-10", "-1e1"},
      {"-1.5"},
      {"-1"},
      {"-1e-200"},
      {"0", "-0", "0.0e9"},
      {"1e-99999999999999999999"},
      {"0.1", "1e-1"},
      {"7", "7.0", "70e-1"},
      {"7.01"},
      {"10", "10.0"},
      {"101"},
      {"9007199254740992"},
      {"9007199254740993"},
      {"1e126"},
      {"1e127"},
      {"1e99999999999999999999", "10e99999999999999999998"},
      {R"("")"},
      {R"("\u0000")"},
      {R"("a")", R"("\u0061")"},
      {R"("a\u0000")"},
      {R"("b")"},
      {R"("\u00e9")", R"("e\u0301")"},
      {R"("\uffff")"},
      {R"("\ud83d\ude00")"},
      {"[]"},
      {"[1]"},
      {"[1,0]"},
      {"[2]"},
      {"[null]"},
      {"{}"},
      {R"({"a":1,"b":2})", R"({"b":2.0,"a":1})"},
      {R"({"b":0})"},
      {"null"}};
  Arena arena;
  JsonParser parser(8);
  std::vector<std::pair<int, Value>> values;
  for (size_t rank = 0; rank < rows.size(); ++rank) {
    for (const std::string& json : rows[rank]) values.emplace_back(rank, parser.Parse(json, arena));
  }
  for (const auto& [a_rank, a] : values) {
    for (const auto& [b_rank, b] : values) {
      SCOPED_TRACE(a.ToJson() + " and " + b.ToJson());
      EXPECT_EQ(Sign(KeyOf(a).compare(KeyOf(b))), Sign(a_rank - b_rank));
      EXPECT_EQ(Sign(Compare(a, b)), Sign(a_rank - b_rank));
      EXPECT_EQ(Equal(a, b), a_rank == b_rank);
    }
  }
}

// The same numbers, spelled so that they take the general paths, must give the same results.
TEST(DecimalTest, TheFastPathsAgreeWithTheLibrary) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test is seeded on purpose.
  const auto number = [&] {
    const std::string whole =
        absl::StrCat(random() % 2 == 0 ? "-" : "", random() >> (8 + random() % 56));
    return random() % 2 == 0 ? whole : absl::StrCat(whole, ".", random() % 1000);
  };
  Arena arena;
  const auto text = [&](const Decimal& result) {
    return result.ok() ? result.ToValue(arena).text() : result.fault();
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::string a = number();
    const std::string b = number();
    SCOPED_TRACE(absl::StrCat(a, " and ", b));
    const Decimal x = Decimal::Parse(a);
    const Decimal y = Decimal::Parse(b);
    const Decimal wide_x = Decimal::Parse(a + "e0");
    const Decimal wide_y = Decimal::Parse(b + "e0");
    ASSERT_EQ(text(x + y), text(wide_x + wide_y));
    ASSERT_EQ(text(x - y), text(wide_x - wide_y));
    ASSERT_EQ(text(x * y), text(wide_x * wide_y));
    ASSERT_EQ(text(x % y), text(wide_x % wide_y));
    ASSERT_EQ(KeyOf(Value::Number(a)), KeyOf(Value::Number(a + "e0")));
    ASSERT_EQ(Sign(CompareNumbers(a, b)), Sign(CompareNumbers(a + "e0", b + "e0")));
  }
}

}  // namespace
}  // namespace sluice
