// The scanner against the plain parser, with each instruction set that the machine has.

#include "record/json/json_scanner.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/instruction_set.h"
#include "base/masks/json_masks.h"
#include "base/masks/text_masks.h"
#include "record/expand.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"
#include "tests/random.h"
#include "tests/record/values.h"

namespace sluice {
namespace {

constexpr size_t kMaxDepth = 4;

class JsonScannerTest : public testing::TestWithParam<InstructionSet> {
 protected:
  void SetUp() override {
    LimitInstructionSet(GetParam());
    if (BestInstructionSet() != GetParam()) GTEST_SKIP() << "the processor lacks it";
  }
  void TearDown() override { LimitInstructionSet(InstructionSet::kAvx512); }

  // Whether the scanner took it. It goes on from what it has learned of earlier texts.
  bool Agrees(absl::string_view json, const FieldSet& reads) {
    SCOPED_TRACE(json);
    // With nothing after it, so that a sanitizer sees a read past the end.
    const std::vector<char> bytes(json.begin(), json.end());
    const absl::string_view text(bytes.data(), bytes.size());
    Arena arena;
    const Value fast = scanner_.Scan(text, reads, arena);
    if (fast.failed()) return false;
    const Value plain = parser_.ParsePlainly(text, arena);
    if (plain.failed()) {
      ADD_FAILURE() << "the scanner missed this: " << parser_.error().cause;
      return true;
    }
    EXPECT_EQ(Seen(fast, reads), Seen(plain, reads));
    EXPECT_EQ(fast.ToJson(), plain.ToJson());
    EXPECT_EQ(fast.json_size(), plain.json_size());
    EXPECT_EQ(Seen(ExpandAll(fast, parser_, arena)), Seen(plain));
    return true;
  }

 private:
  JsonScanner scanner_{kMaxDepth};
  JsonParser parser_{kMaxDepth};
};

TEST_P(JsonScannerTest, TakesMostValidTextAndNothingElse) {
  size_t texts = 0;
  size_t taken = 0;
  ForSeeds(300, [&](Random& random) {
    const FieldSet& reads = SomeReads()[random.Below(SomeReads().size())];
    const size_t depth = 1 + random.Below(kMaxDepth + 1);
    const std::string json = random.Object(depth, random.OneIn(2));
    ++texts;
    taken += Agrees(json, reads) ? 1 : 0;
    for (int i = 0; i < 12; ++i) Agrees(random.Mutated(json), reads);
  });
  EXPECT_GT(taken, texts * 2 / 3);
}

TEST_P(JsonScannerTest, TheFirstValueMayBeEmpty) { EXPECT_TRUE(Agrees("{}", FieldSet::Whole())); }

TEST_P(JsonScannerTest, ChecksEscapesAtEveryPlaceInAWindow) {
  for (size_t padding = 50; padding < 70; ++padding) {
    for (const FieldSet* reads : {&FieldSet::Empty(), &FieldSet::Whole()}) {
      const auto takes = [&](absl::string_view part) {
        return Agrees(absl::StrCat("[\"", std::string(padding, 'x'), part, "\"]"), *reads);
      };
      for (const char* good : {R"(\\\\\")", R"(\u00Af)", R"(\\u)", R"(\ud800)", "😀"})
        EXPECT_TRUE(takes(good)) << good;
      for (const char* bad : {R"(\\\)", R"(\u00g0)", R"(\u000)", R"(\x)", "\t", "\xf0\x9f\x98"})
        EXPECT_FALSE(takes(bad)) << bad;
    }
  }
}

TEST_P(JsonScannerTest, FindsARepeatAmongMoreNamesThanItLearns) {
  std::string fields;
  for (int i = 0; i < 700; ++i) absl::StrAppend(&fields, "\"n", i, "\":{\"a\":", i, "},");
  for (const FieldSet& reads : SomeReads()) {
    EXPECT_TRUE(Agrees("{" + fields + R"("a":{"b":[1]}})", reads));
    EXPECT_FALSE(Agrees("{" + fields + R"("n3":1})", reads));
    EXPECT_FALSE(Agrees("{" + fields + R"("n69\u0039":1})", reads));
  }
}

TEST_P(JsonScannerTest, ElementsEndWhereTheyWereWritten) {
  ForSeeds(100, [](Random& random) {
    std::string text;
    std::vector<size_t> ends;
    for (size_t count = 1 + random.Below(20); count > 0; --count) {
      ends.push_back((text += random.Object(2, true)).size());
      text += count > 1 ? "," : "] {}";
    }
    const std::vector<size_t> found = FindElementEnds(text, random.Below(200));
    ASSERT_FALSE(found.empty());
    EXPECT_TRUE(std::ranges::includes(ends, found));
    EXPECT_EQ(found.back(), ends.back());
  });
}

TEST_P(JsonScannerTest, MinifyingLeavesOutOnlyTheSpaceBetweenTokens) {
  ForSeeds(300, [](Random& random) {
    std::string spaced;
    std::string compact;
    for (size_t count = random.Below(30); count > 0; --count) {
      const std::string token =
          random.OneIn(2) ? random.Text() : random.OneOf({"{", "]", ",", ":", "-1.5", "null"});
      compact += token;
      spaced += token + random.OneOf({"", "", " ", "\r\n\t", std::string(random.Below(70), ' ')});
    }
    const std::vector<char> bytes(spaced.begin(), spaced.end());
    std::vector<char> out(compact.size() + kMinifySlack);
    EXPECT_EQ(std::string(out.data(), MinifyJson({bytes.data(), bytes.size()}, out.data())),
              compact);
  });
}

TEST_P(JsonScannerTest, ChecksUtf8AcrossTheBlocksAndPiecesOfALongText) {
  for (const size_t border : {64, 8192, 8256}) {
    for (size_t at = border - 5; at < border + 2; ++at) {
      const auto is_valid = [&](absl::string_view part, size_t gap = 0,
                                absl::string_view more = "") {
        return IsValidUtf8(absl::StrCat(std::string(at, 'x'), part, std::string(gap, 'x'), more,
                                        std::string(20'000, 'x')));
      };
      for (const char* good : {"é", "配送", "😀😀"}) EXPECT_TRUE(is_valid(good)) << at;
      for (const char* bad : {"\xc3", "\xa9", "\xf0\x9f\x98", "😀\x80\x80\x80", "\xed\xa0\x80"})
        EXPECT_FALSE(is_valid(bad)) << at;
      EXPECT_FALSE(is_valid("\xc3", 64, "\xa9")) << at;
    }
  }
}

TEST_P(JsonScannerTest, WhatIsQuotedIsReadBack) {
  ForSeeds(300, [](Random& random) {
    std::string text;
    for (size_t count = random.Below(12); count > 0; --count) {
      text +=
          std::string(random.OneIn(2) ? 0 : random.Below(70), 'x') +
          random.OneOf({"\"", "\\", "\n", "\t", "\x01", "\b", "é", "\xed\x9f\xbf", "\xed\xa0\x80"});
    }
    const std::string json = QuoteJson(text);
    EXPECT_EQ(json.size(), QuotedSize(text));
    Arena arena;
    EXPECT_EQ(JsonParser(1).ParsePlainly(json, arena).text(), text);
  });
}

TEST_P(JsonScannerTest, CountsLineEndsAsALoopDoes) {
  ForSeeds(200, [](Random& random) {
    std::string text(random.Below(200), ' ');
    for (char& byte : text) byte = "\r\nx"[random.Below(3)];
    size_t lone_returns = 0;
    for (size_t i = 0; i < text.size(); ++i)
      lone_returns += text[i] == '\r' && text[i + 1] != '\n' ? 1 : 0;
    EXPECT_EQ(CountLineEnds(text).line_feeds, std::ranges::count(text, '\n'));
    EXPECT_EQ(CountLineEnds(text).lone_returns, lone_returns);
  });
}

INSTANTIATE_TEST_SUITE_P(Each, JsonScannerTest,
                         testing::Values(InstructionSet::kBaseline, InstructionSet::kSse4,
                                         InstructionSet::kAvx2, InstructionSet::kAvx512));

}  // namespace
}  // namespace sluice
