#include "pipeline/loader.h"

#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>

#include "tests/engine/harness.h"

namespace sluice {
namespace {

using testing::HasSubstr;

std::string Loaded(const std::string& text) {
  Source source("p", text);
  v1::Pipeline pipeline;
  const absl::Status status = LoadPipeline(source, {}, pipeline);
  EXPECT_TRUE(status.ok()) << status.message();
  return pipeline.DebugString();
}

std::string Refusal(const std::string& text) { return RunPipeline(text, "").error(); }

TEST(LoaderTest, ShortFormsAreTheLongOnes) {
  EXPECT_EQ(
      Loaded("- sort: a, f(b, ',')\n- flatten\n- join: {table: t, key: k, kind: Left}\n"),
      Loaded(R"x({"steps": [{"sort": {"by": [{"key": "a"}, {"key": "f(b, ',')"}]}}, {"flatten": {}},
                                  {"join": {"table": "t", "key": ["k"], "kind": "JOIN_KIND_LEFT"}}]})x"));
}

TEST(LoaderTest, ReadsProtobufsOwnJson) {
  Source source(
      "p",
      R"({on_error: reject, params: {n: 1, o: {a: [x, null]}}, tables: {t: [{a: true}], u: {from: t}},
    steps: [map: {set: {a: b}, constants: {c: "d"}, rename: {e: f}}, limit: 5, lookup: {table: t, table_key: a, fallback: x}]})");
  v1::Pipeline pipeline;
  ASSERT_TRUE(LoadPipeline(source, {}, pipeline).ok());
  std::string json;
  ASSERT_TRUE(google::protobuf::util::MessageToJsonString(pipeline, &json).ok());
  EXPECT_EQ(Loaded(json), pipeline.DebugString());
}

TEST(LoaderTest, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = Loaded("steps:\n  - filter: a == '😀'\n");
  EXPECT_EQ(
      Loaded("\xEF\xBB\xBF---\r\n# Mine.\r\nsteps:\r\n  - filter: a == '😀'  \r\n\r\n---\r\n"),
      clean);
  EXPECT_EQ(Loaded("steps:\r  - filter: a == '😀'"), clean);
  EXPECT_EQ(Loaded("{\n\t\"steps\": [\n\t\t{\"filter\":\"a == '\\ud83d\\ude00'\"}\n\t]\n}"), clean);
}

TEST(LoaderTest, PointsAtTheMistake) {
  EXPECT_EQ(Refusal("steps:\n  - none\n  - filter:\n      where: status == lowercase(wanted)\n"),
            "pipeline:4:24: step 2 (filter): unknown function `lowercase`; did you mean `lower`?\n"
            "      where: status == lowercase(wanted)\n"
            "                       ^");
  EXPECT_THAT(Refusal("- filter: 'é == ''a'' && b = 1'"), HasSubstr("pipeline:1:28: "));
  EXPECT_THAT(Refusal(R"(- filter: "a == \"x\" && b = 1")"), HasSubstr("pipeline:1:28: "));
  EXPECT_THAT(Refusal("- filter: >\n    a > 1 &&\n    b = 1\n"), HasSubstr("pipeline:3:7: "));
  EXPECT_THAT(Refusal("- sort: a, b, nope(c)"), HasSubstr("pipeline:1:15: "));
  EXPECT_THAT(Refusal("- none\n- join: t"),
              HasSubstr("pipeline:2:3: step 2 (join): `key` is required"));
  EXPECT_THAT(Refusal("- filter_js: |\n    r => {\n      const = 1\n    }\n"),
              HasSubstr("pipeline:3:13: step 1 (filter_js): SyntaxError"));
}

TEST(LoaderTest, KnowsPeoplesHabits) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"- filter: a = 1", "write `==`"},
      {"- filter: name.toLowerCase() == 'x'", "write `lower(name)`"},
      {"- filter: Body Mass > 1", R"($["Body Mass"])"},
      {"- filter: a > 1 AND b > 1", "write `and`"},
      {"- filter: item => item.total > 1", "name fields directly"},
      {"- filter: a == “x”", "straight quotes"},
      {"- filter: a ==\u00A01", "no-break space"},
      {"- filter: 1 < a < 5", "don't chain"},
      {"- filter: ! paid", "tag; put the whole expression in 'single quotes'"},
      {"- filter: !is_blank(a)", "'single quotes'"},
      {"- filter: \"a\" == b", "'single quotes'"},
      {"- map:\n    set:\n      a: b ? 1 : 2", "'single quotes'"},
      {"- map: {set: {a: round(b, 2)}}", "ends the expression at this comma"},
      {"- select: {sku: a ?? b}", "at this `?`; put the whole expression in 'single quotes'"},
      {"- select: {sku: a ? b : c}", "at this `?`; put the whole expression"},
      {"- select: {sku: a[0]}", "at this `[`; put the whole expression"},
      {"- map: {net: a * b}", "`set: {net: …}`"},
      {"- map: {keep: [first name]}", R"($["first name"])"},
      {"- filter: total desc", "only a sort's key has a direction"},
      {"- inner-join-a-on-b: {}", "write `join: {"},
      {"- filter:\n  where: a", "belongs inside `filter`"},
      {"- filter: a\n  sort: b", "start a new step"},
      {"- filtr: a", "did you mean `filter`?"},
      {"- join: {kind: outer}", "expected `inner`, `left`"},
      {"- join: {table: a, table: b}", "`table` is repeated"},
      {"- dedupe:\n    by:\n    keep: last", "`by` has no value"},
      {"tables: {t: [{price: 1,50}]}", "a value is missing"},
      {"- map: {set: {a: Hello world}}", "under `constants`"},
      {"- filter: d > 2026-01-01", "a date is text"},
      {"- limit: -1", "a whole number"},
      {"steps:\n\t- none", "not tabs"},
      {"- filter: a > $least", "not declared"},
      {"- filter: matches(a, '(?=x)')", "no look-around"},
      {"- none\n---\n- none", "after the end of the document"},
      {"", "no `steps`"},
  };
  for (const auto& [pipeline, advice] : cases)
    EXPECT_THAT(Refusal(pipeline), HasSubstr(advice)) << pipeline;
}

TEST(LoaderTest, RefusesWhatANewerClientMightSend) {
  v1::Pipeline pipeline;
  pipeline.add_steps()->mutable_join()->set_kind(static_cast<v1::JoinKind>(99));
  EXPECT_THAT(std::string(RefuseUnknownFields(pipeline).message()), HasSubstr("`kind` = 99"));
}

}  // namespace
}  // namespace sluice
