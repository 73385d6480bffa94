// Each fast way through a text, against a plain one.

#include <gtest/gtest.h>
#include <unicode/locid.h>
#include <unicode/unistr.h>

#include "absl/strings/str_split.h"
#include "base/masks/text_masks.h"
#include "base/utf8.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"
#include "record/unicode.h"
#include "tests/engine/harness.h"
#include "tests/engine/samples.h"

namespace sluice {
namespace {

using samples::Below, samples::Check, samples::OneOf, samples::Texts;

std::string AnyText(const Texts& alphabet, size_t most = 300) {
  const Texts some = {OneOf(alphabet), OneOf(alphabet), OneOf(alphabet), "a", "Zebra "};
  std::string text;
  for (size_t count = Below(most); count > 0; --count) text += OneOf(some);
  return text;
}

const Texts kEscapable = {"\"",      "\\", "\n", "\t", "\r", "\b", "\x01",
                          {"\0", 1}, "/",  "é",  "힣", "😀", " "};

TEST(LongTextTest, CaseChangesAsInIcu) {
  const auto check = [](const std::string& text) {
    Arena arena;
    std::string lower;
    std::string upper;
    icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(lower);
    icu::UnicodeString::fromUTF8(text).toUpper(icu::Locale::getRoot()).toUTF8String(upper);
    return ToLower(text, arena) == lower && ToUpper(text, arena) == upper;
  };
  for (uint32_t c = 1; c < 0x20000; c = c == 0xD7FF ? 0xE000 : c + 1) {
    std::string text = "A";
    AppendCodePoint(c, text);
    ASSERT_TRUE(check(text)) << c;
  }
  Check([&] {
    RC_ASSERT(check(AnyText({"É", "ß", "Σ", "İ", "ǅ", "Ж", "配", "’", "ﬁ", "𐐀", "@[`{"}, 40)));
  });
}

TEST(LongTextTest, QuotingAndReadingAreInverse) {
  Check([] {
    const std::string text = AnyText(kEscapable);
    Arena arena;
    JsonParser parser(1);
    const Value value = Value::Text(text, arena);
    Buffer json;
    value.AppendJson(json);
    RC_ASSERT(json.size() == value.json_size());
    RC_ASSERT(parser.ParsePlainly(json.view(), arena).text() == text);
    RC_ASSERT(parser.Parse(json.view(), arena).text() == text);
  });
}

TEST(LongTextTest, FindTextFindsTheFirst) {
  Check([] {
    const Texts alphabet = {"ab", "aab", "b", "aaaaaaaa"};
    const std::string text = AnyText(alphabet, 2000);
    const std::string part = AnyText(alphabet, 8);
    RC_ASSERT(FindText(text, part) == text.find(part));
  });
}

TEST(LongTextTest, SplitGivesEveryPart) {
  Check([] {
    const std::string text = AnyText(kEscapable, 3000);
    const std::string separator = OneOf({" ", "\n", "a", "\""});
    Texts parts = absl::StrSplit(text, separator);
    for (std::string& part : parts) part = QuoteJson(part);
    const std::string record =
        absl::StrCat("{\"t\":", QuoteJson(text), ",\"s\":", QuoteJson(separator), "}");
    RC_ASSERT(RunPipeline("- map: {set: {p: 'split(t, s)'}, keep: p}", record).main() ==
              absl::StrCat("{\"p\":[", absl::StrJoin(parts, ","), "]}\n"));
  });
}

// The library passes over words before a number, and the short way takes none.
TEST(LongTextTest, NorthAmericanPhonesReadAsInTheLibrary) {
  Check([] {
    std::string records;
    for (int i = 0; i < 20; ++i) {
      std::string typed = OneOf({"", "", "1", "+1", "+", "(", "011", "+ 1 ("});
      for (size_t digits = Below(4) == 0 ? 7 + Below(6) : 10; digits > 0; --digits)
        absl::StrAppend(&typed, Below(10), OneOf({"", "", "", "", " ", "-", ".", ") "}));
      absl::StrAppend(&records, R"({"p":")", typed, R"(","r":")",
                      OneOf({"US", "CA", "AG", "GB", ""}), "\"}\n");
    }
    const Outcome differing =
        RunPipeline(R"(- filter: phone(p, r) != phone("call " + p, r))", records);
    RC_ASSERT(differing.error().empty());
    RC_ASSERT(differing.main().empty());
  });
}

}  // namespace
}  // namespace sluice
