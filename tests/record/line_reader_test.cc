// Lines that are read by their skeletons, against the plain parser.

#include "record/json/line_reader.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/instruction_set.h"
#include "record/expand.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"
#include "tests/random.h"
#include "tests/record/values.h"

namespace sluice {
namespace {

constexpr size_t kDepthOfLines = 4;

class LineReaderTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!HasAvx512()) GTEST_SKIP() << "the processor lacks AVX-512";
  }

  // How many of the lines it takes. Each must be what the plain parser makes of it.
  size_t Taken(absl::string_view lines, const FieldSet& reads, bool as_shells = false,
               size_t most_at_once = 1000) {
    // With nothing after it, so that a sanitizer sees a read past the end.
    const std::vector<char> bytes(lines.begin(), lines.end());
    const absl::string_view text(bytes.data(), bytes.size());
    const std::vector<absl::string_view> each = absl::StrSplit(text, '\n');
    const size_t width = reads.names().size();
    std::vector<Value> cells(each.size() * width + 1, Value::Error());
    Arena arena;
    Vector<Value> records;
    LineReader& reader = parser_->lines();
    reader.Start(text, SIZE_MAX);
    for (bool more = true; more;) {
      Value* const next = as_shells ? &cells[records.size() * width] : nullptr;
      more = reader.Read(reads, next, most_at_once, records, arena);
    }
    EXPECT_EQ(reader.offset(), each[records.size()].data() - text.data());
    for (size_t i = 0; i < records.size(); ++i) {
      const Value plain = parser_->ParsePlainly(each[i], arena);
      if (!plain.is_object()) {
        ADD_FAILURE() << "it took " << each[i];
        break;
      }
      ExpectSame(records[i], plain, as_shells ? FieldSet::Empty() : reads, arena);
      EXPECT_EQ(records[i].source().bytes.data(), each[i].data());
      for (size_t cell = 0; as_shells && cell < width; ++cell) {
        const std::string& name = reads.names()[cell];
        ExpectSame(cells[i * width + cell], plain.Find(name), reads.Find(name), arena);
      }
    }
    return records.size();
  }

  // Whether it takes that value, with so many bytes before it.
  bool Takes(absl::string_view value, size_t offset) {
    const std::string start = absl::StrCat(R"({"p":")", std::string(offset - 12, 'x'), R"(","a":)");
    return Taken(absl::StrCat(start, value, "}\n"), FieldSet::Whole()) == 1;
  }

  void Forget() { parser_ = std::make_unique<JsonParser>(kDepthOfLines); }

 private:
  void ExpectSame(Value fast, Value plain, const FieldSet& reads, Arena& arena) {
    ASSERT_EQ(Seen(fast, reads), Seen(plain, reads));
    if (plain.is_missing()) return;
    EXPECT_EQ(fast.ToJson(), plain.ToJson());
    EXPECT_EQ(fast.json_size(), plain.json_size());
    EXPECT_EQ(Seen(ExpandAll(fast, *parser_, arena)), Seen(plain));
  }

  std::unique_ptr<JsonParser> parser_ = std::make_unique<JsonParser>(kDepthOfLines);
};

// Has a scalar in place of each `@`.
std::string Filled(absl::string_view form, Random& random) {
  std::string line;
  for (const char byte : form) line += byte == '@' ? random.Json(0) : std::string(1, byte);
  return line;
}

TEST_F(LineReaderTest, TakesAllLinesOfAFewFormsAndNoneThatIsWrong) {
  ForSeeds(150, [&](Random& random) {
    Forget();
    std::vector<std::string> forms(1 + random.Below(3));
    for (std::string& form : forms) {
      form =
          random.OneOf({R"({"a":@})", "{}", R"({"b":@,"a":@,"c":@})", R"({"a": @, "c": [@, @] })",
                        R"({"c":{"a":{"a":@,"z":[]}},"a":{"b":[@,{"x":@},[@,@],7],"0":@}})",
                        R"({"\u0061":[{"b":@},"stays",true],"q\"":@})"});
      form += random.OneIn(4) ? "\r\n" : "\n";
    }
    std::string text;
    const size_t count = 1 + random.Below(300);
    for (size_t i = 0; i < count; ++i) text += Filled(forms[random.Below(forms.size())], random);
    const FieldSet& reads = SomeReads()[random.Below(SomeReads().size())];
    const bool as_shells = !reads.is_whole() && random.OneIn(2);
    EXPECT_EQ(Taken(text, reads, as_shells, 1 + random.Below(200)), count);
    for (int i = 0; i < 60; ++i)
      Taken(random.Mutated(Filled(forms[0], random)) + Filled(forms[0], random), reads, as_shells);
  });
}

TEST_F(LineReaderTest, AgreesOnAnyObject) {
  size_t texts = 0;
  size_t taken = 0;
  ForSeeds(300, [&](Random& random) {
    Forget();
    const FieldSet& reads = SomeReads()[random.Below(SomeReads().size())];
    const bool as_shells = !reads.is_whole() && random.OneIn(2);
    const std::string line = absl::StrReplaceAll(
        random.Object(1 + random.Below(kDepthOfLines + 1), random.OneIn(2)), {{"\n", " "}});
    ++texts;
    taken += Taken(line + "\n", reads, as_shells);
    for (int i = 0; i < 12; ++i) Taken(random.Mutated(line) + "\n", reads, as_shells);
  });
  EXPECT_GT(taken, texts / 2);
}

TEST_F(LineReaderTest, TakesEachShortWordThatIsANumber) {
  constexpr absl::string_view kBytes = "01-.e+";
  for (size_t code = 1; code < 6 * 6 * 6 * 6 * 6 * 2; ++code) {
    std::string word;
    for (size_t rest = code; rest > 0; rest = (rest - 1) / kBytes.size())
      word += kBytes[(rest - 1) % kBytes.size()];
    ASSERT_EQ(Takes(word, (code % 2 == 0 ? 58 : 506) + code / 2 % 7), IsJsonNumber(word)) << word;
  }
}

TEST_F(LineReaderTest, ChecksValuesAcrossEachBorder) {
  const std::string digits(600, '7');
  const std::string escaped = "\"" + std::string(600, '\\') + "\"";
  for (const size_t border : {64, 512}) {
    for (size_t offset = border - 9; offset < border + 2; ++offset) {
      for (const absl::string_view good : std::initializer_list<absl::string_view>{
               "true", "false", "null", R"("\\\\\"")", R"("\u00Af")", R"("\\u")", R"("\ud800")",
               "\"😀\x7f\"", R"(["a",["b"],1])", R"(  "")", digits, escaped})
        EXPECT_TRUE(Takes(good, offset)) << good << " at " << offset;
      for (const absl::string_view bad : {"tru",           "truee",
                                          "1true",         "-null",
                                          "nullnull",      "falsy",
                                          "False",         "é",
                                          R"(\u0031)",     R"(1\u0031)",
                                          "1 2",           R"("a""b")",
                                          R"("a"1)",       R"(1"a")",
                                          R"("\\\")",      R"("\u00g0")",
                                          R"("\u000")",    R"("\x")",
                                          R"("\0")",       "\"\t\"",
                                          "\"\n\"",        "\"\xf0\x9f\x98\"",
                                          "\"\xc3x\xa9\"", R"(1,"a":2)",
                                          R"(["a":1])"})
        EXPECT_FALSE(Takes(bad, offset)) << bad << " at " << offset;
      EXPECT_FALSE(Takes("1." + digits + ".1", offset));
      Forget();
    }
  }
}

TEST_F(LineReaderTest, StopsLearningFromLinesThatAllDiffer) {
  std::string text;
  for (int i = 0; i < 1000; ++i) absl::StrAppend(&text, "{\"n", i, "\":1}\n");
  EXPECT_LT(Taken(text, FieldSet::Whole()), 200);
}

}  // namespace
}  // namespace sluice
