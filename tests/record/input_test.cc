#include <gmock/gmock.h>

#include "tests/engine/harness.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// Any cut of the bytes must give what the whole text does.
Outcome Read(const std::string& text, const std::string& pipeline = "steps: [none]") {
  Outcome whole = RunPipeline(pipeline, text);
  for (const size_t cut : {1, 2, 7})
    EXPECT_EQ(RunPipeline(pipeline, text, {.cuts = {cut}}), whole) << text << " cut at " << cut;
  return whole;
}

TEST(InputTest, EveryLayoutGivesTheSameRecords) {
  for (const char* text : {
           "{\"a\":1}\n{\"b\":[\"é\"]}\n",
           "\xEF\xBB\xBF{\"a\":1}\r\n{\"b\":[\"é\"]}",
           "{\"a\":1}\r{\"b\":[\"é\"]}\r",
           "\n\n{\"a\": 1}  \n \t\n{\"b\": [ \"é\" ]}\n\n",
           "{\n  \"a\": 1\n}\n{\n  \"b\": [\n    \"é\"\n  ]\n}\n",
           "\xEF\xBB\xBF[\r\n{\"a\":1},\r\n{\"b\":[\"é\"]}\r\n]\r\n",
           "[{\"a\":1}][]{\"b\":[\"é\"]}",
           "{\"a\":1}{\"b\":[\"é\"]}",
           "{\"a\":1}\n\xEF\xBB\xBF{\"b\":[\"é\"]}\n",
       }) {
    const Outcome outcome = Read(text);
    EXPECT_EQ(outcome.main(), "{\"a\":1}\n{\"b\":[\"é\"]}\n") << text << outcome.error();
  }
}

TEST(InputTest, EmptyInputIsNoRecords) {
  for (const char* text : {"", " \r\n", "\xEF\xBB\xBF", "[]", "[\n]\n"}) {
    const Outcome outcome = Read(text);
    EXPECT_TRUE(outcome.status.ok()) << outcome.error();
    EXPECT_EQ(outcome.main(), "");
  }
}

TEST(InputTest, KeepsSpellingsAndTheLastOfRepeatedNames) {
  const std::string exact = R"({"a":1.50E+3,"s":"\u00e9\/\ud800","o":{"":-0}})"
                            "\n";
  EXPECT_EQ(Read(exact).main(), exact);
  EXPECT_EQ(Read(R"({"a":1,"b":{"c":1,"\u0063":2},"a":3})").main(), "{\"a\":3,\"b\":{\"c\":2}}\n");
}

TEST(InputTest, AnErrorNamesTheCauseAndThePlace) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{\"a\":NaN}", "line 2, column 6: `NaN` is not a JSON number"},
      {"{\"a\":1,}", "line 2, column 7: JSON allows no trailing comma"},
      {"{\"a\":1} // x", "no comments"},
      {"{'a':1}", "double quotes"},
      {"{\"é\":\"\xE9\"}", "line 2, column 7: the byte 0xE9 is not UTF-8"},
      {"{\"a\":\"b", "cut short"},
      {"{\"a\":[1", "cut short"},
      {"{\"a\":01}", "found `01`"},
      {"{\"a\":1.}", "found `1.`"},
      {"{\"a\":trux}", "found `trux`"},
      {"{\"a\":\"\\x\"}", "`\\x` is not a JSON escape"},
      {"{\"a\":\"\t\"}", "control character"},
      {"7", "must be a JSON object, not a number"},
  };
  for (const auto& [line, message] : cases) {
    const Outcome outcome = Read("{}\r\n" + line);
    EXPECT_THAT(outcome.error(), HasSubstr(message));
    EXPECT_THAT(outcome.error(), HasSubstr("position 2"));
    EXPECT_EQ(outcome.main(), "{}\n");
  }
}

TEST(InputTest, AnArrayThatIsCutShortIsNeverComplete) {
  for (const char* text : {"[", "[{}", "[{},", "[{},\n", "[{},]"})
    EXPECT_FALSE(Read(text).status.ok()) << text;
}

TEST(InputTest, ABadLineIsRejectedAlone) {
  const Outcome outcome = Read("{\"a\":1}\n{\"a\":\n{\"a\":\"\xFF\"}\noops\n{\"a\":2}\n",
                               "{on_error: reject, steps: [none]}");
  EXPECT_EQ(outcome.main(), "{\"a\":1}\n{\"a\":2}\n");
  EXPECT_EQ(outcome.report.records_in(), 5);
  EXPECT_EQ(outcome.report.rejected_input(), 3);
  EXPECT_THAT(outcome.outputs.at("rejects"), HasSubstr(R"("position":4,)"));
  EXPECT_THAT(outcome.outputs.at("rejects"), HasSubstr(R"("text":"oops"})"));
}

TEST(InputTest, AZeroedLineIsRejectedButUtf16IsNot) {
  const std::string pipeline = "{on_error: reject, steps: [none]}";
  EXPECT_EQ(Read(std::string("\0\0\0\0{}\n\x85\n\0\0\n{}", 14), pipeline).main(), "{}\n");
  EXPECT_THAT(Read(std::string("{\0}\0\n\0", 6), pipeline).error(), HasSubstr("UTF-16"));
}

TEST(InputTest, BadIndentedJsonFailsEvenUnderReject) {
  EXPECT_FALSE(Read("{\"a\":[\n{}\n{}\n]}\n", "{on_error: reject, steps: [none]}").status.ok());
  EXPECT_THAT(
      Read("{\n  \"a\": oops,\n  \"b\": {\"c\": 1}\n}\n", "{on_error: reject, steps: [none]}")
          .error(),
      HasSubstr("line 2, column 8"));
}

}  // namespace
}  // namespace sluice
