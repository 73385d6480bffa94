// Enums equal their names, and are in the order of their numbers.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/messages/calls.h"

namespace sluice {
namespace {

using testing::HasSubstr;

class Levels : public MessageCalls {
 protected:
  Levels()
      : MessageCalls(R"(
    syntax = "proto3";
    enum Level {
      option allow_alias = true;
      NONE = 0; TRACE = 1; INFO = 5; WARN = 7; WARNING = 7; ERROR = 9;
    }
    message Line { Level level = 1; optional Level own = 2; repeated Level all = 3; int32 n = 4; }
  )") {}

  // The field `r` of each result, for lines with ERROR, TRACE, the unnamed 8, WARN and INFO.
  std::string Results(const std::string& steps) {
    Texts lines;
    for (const char* level : {"ERROR", "TRACE", "8", "WARN", "INFO"}) {
      lines.push_back(Bytes("Line", absl::StrCat("level: ", level, " n: ", lines.size(),
                                                 lines.size() == 1 ? " own: ERROR" : "",
                                                 " all: [WARN, ", level, "]")));
    }
    Send(lines);
    Answer answer =
        Run(absl::StrCat("{types: {input: Line}, tables: {t: [{level: WARN}]}, steps: [", steps,
                         ", select: r]}"),
            v1::ENCODING_DOCUMENTS);
    for (std::string& json : answer.outputs[""]) json = json.substr(5, json.size() - 6);
    return answer.error + answer.warnings() + absl::StrJoin(answer.main(), " ");
  }
};

TEST_F(Levels, AreComparedByNumber) {
  for (const std::string hider : {"none", "flatten", "select: {level: 'try(level, 0)'}"}) {
    const auto kept = [&](const std::string& condition) {
      return Results(absl::StrCat(hider, ", filter: '", condition, "', select: {r: level}"));
    };
    EXPECT_EQ(kept(R"(level >= "WARN")"), R"("ERROR" 8 "WARN")");
    EXPECT_EQ(kept(R"("WARNING" > level)"), R"("TRACE" "INFO")");
    EXPECT_EQ(kept("level > 7"), R"("ERROR" 8)");
    EXPECT_EQ(kept(R"([level, 1] > ["WARN", 1])"), R"("ERROR" 8)");
    EXPECT_EQ(kept(R"(query([level], "$[?@ <= \"INFO\"]") != [])"), R"("TRACE" "INFO")");
    EXPECT_EQ(kept(R"(level == "WARNING" && level in ["WARNING"])"), R"("WARN")");
    EXPECT_EQ(kept(R"(text(level) >= "T")"), R"("TRACE" "WARN")");
    EXPECT_THAT(kept(R"(level > "WRAN")"), HasSubstr("WRAN"));
  }
}

TEST_F(Levels, TextThatIsWrittenToTheirFieldTakesTheirOrder) {
  const auto kept = [&](const std::string& step) {
    return Results(step + R"(, filter: 'n == 1 && level >= "INFO"', select: {r: level})");
  };
  EXPECT_EQ(kept(R"(map: {constants: {level: ERROR}})"), R"("ERROR")");
  EXPECT_EQ(kept(R"(rewrite: {path: level, with: 'l => "ERROR"'}, flatten)"), R"("ERROR")");
  EXPECT_EQ(kept(R"(map: {constants: {level: severe}})"), R"("severe")");
  EXPECT_EQ(kept(R"(map: {set: {level: text(level)}})"), R"("TRACE")");
}

TEST_F(Levels, JsonHasThemIfItsTypeIsNamed) {
  request_.add_inputs()->set_json(R"({"all": ["ERROR", "TRACE"]} {"all": ["TRACE", "none"]})");
  EXPECT_THAT(Run(R"({types: {input: Line}, steps: [map: {remove: 'all[?@ < "INFO"]'}]})",
                  v1::ENCODING_DOCUMENTS)
                  .main(),
              testing::ElementsAre(R"({"all":["ERROR"]})", R"({"all":["none"]})"));
}

TEST_F(Levels, AreSortedByNumberHoweverTheyAreStored) {
  for (const size_t memory : {size_t{1}, kMiB}) {
    limits_.call_memory = memory;
    for (const std::string before :
         {"none", "flatten", "select: level, sort: 1", "aggregate: {by: level}"}) {
      EXPECT_EQ(Results(before + ", sort: level desc, map: {set: {r: level}}"),
                R"("ERROR" 8 "WARN" "INFO" "TRACE")");
    }
  }
  EXPECT_EQ(Results("sort: level, annotate: {set: {r: rank(level)}}"), "1 2 3 4 5");
  EXPECT_EQ(Results("sort: level, aggregate: {by: level, sorted: true, totals: {r: count()}}"),
            "1 1 1 1 1");
}

TEST_F(Levels, HaveExtremesByNumber) {
  EXPECT_EQ(
      Results("flatten, aggregate: {totals: {r: '[min(level), max(level), max_by(n, level)]'}}"),
      R"(["TRACE","ERROR",0])");
  EXPECT_EQ(Results("annotate: {over: so_far, last: 2, set: {r: max(level)}}"),
            R"("ERROR" "ERROR" 8 8 "WARN")");
  EXPECT_EQ(
      Results(
          R"(limit: 2, select: {r: '[max(all), sort_by(all, l => l)[0], least(level, "INFO")]'})"),
      R"(["ERROR","WARN","INFO"] ["WARN","TRACE","TRACE"])");
}

TEST_F(Levels, LendTheirOrderToTextThatStandsInForThem) {
  EXPECT_EQ(Results(R"(sort: 'own ?? "WARN"', select: {r: n})"), "0 2 3 4 1");
  EXPECT_EQ(Results(R"(aggregate: {totals: {r: 'max(own ?? "WARN")'}})"), R"("ERROR")");
  EXPECT_EQ(
      Results(
          R"(map: {set: {level: 'n == 1 ? "ERROR" : level'}}, filter: level >= "WARN", select: {r: n})"),
      "0 1 2 3");
  EXPECT_THAT(Results(R"(sort: 'own ?? ""', select: {r: n})"), HasSubstr("has no value \"\""));
}

TEST_F(Levels, AreKeysByName) {
  EXPECT_EQ(Results("join: {table: t, key: level, kind: semi}, select: {r: n}"), "3");
}

TEST_F(Levels, AreTextAfterAScript) {
  EXPECT_EQ(Results("filter: n != 2, foreach_js: 'r => r', sort: level, select: {r: level}"),
            R"("ERROR" "INFO" "TRACE" "WARN")");
  EXPECT_EQ(Results("select: level, filter_js: 'r => true', sort: level, select: {r: level}"),
            R"("TRACE" "INFO" "WARN" 8 "ERROR")");
}

}  // namespace
}  // namespace sluice
