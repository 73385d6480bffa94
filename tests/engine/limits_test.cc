#include <gmock/gmock.h>

#include "tests/engine/harness.h"

namespace sluice {
namespace {

using testing::HasSubstr;

void ExpectRefusal(const Outcome& outcome, const std::string& flag) {
  EXPECT_EQ(outcome.status.code(), absl::StatusCode::kResourceExhausted) << outcome.error();
  EXPECT_THAT(outcome.error(), HasSubstr(flag));
}

std::string Numbered(size_t count) {
  std::string records;
  for (size_t i = 0; i < count; ++i) absl::StrAppend(&records, "{\"n\":", i * 7919 % count, "}\n");
  return records;
}

TEST(LimitsTest, ALargeRecordIsRefusedEvenUnderReject) {
  const std::string input = absl::StrCat("{}\n{\"s\":\"", std::string(5000, 'x'), "\"}\n{}\n");
  for (const size_t cut : {100, 100'000}) {
    const Outcome outcome = RunPipeline("{on_error: reject, steps: [none]}", input,
                                        {.limits = {.max_record = 1000}, .cuts = {cut}});
    ExpectRefusal(outcome,
                  "position 2: line 2, column 1: the record is larger than --max-record (1000B)");
  }
}

TEST(LimitsTest, DeepNestingIsRefusedWhereverItIs) {
  const std::string deep = Repeat("[", 10'000) + Repeat("]", 10'000);
  ExpectRefusal(RunPipeline("- none", "{\"a\":" + deep + "}"), "--max-depth");
  ExpectRefusal(
      RunPipeline("- map: {set: {a: 'try(parse_json(a), 0)'}}", R"({"a":")" + deep + "\"}"),
      "--max-depth");
  ExpectRefusal(RunPipeline("- map: {constants: {a: " + deep + "}}", ""), "--max-depth");
  ExpectRefusal(
      RunPipeline(Repeat("- map: {set: {a: '[a]'}}\n", 9), "{}", {.limits = {.max_depth = 8}}),
      "--max-depth");
  for (const std::string& code :
       {Repeat("(", 10'000), Repeat("-", 10'000), Repeat("a.", 10'000), Repeat("1+", 10'000)}) {
    EXPECT_THAT(RunPipeline("- filter: '" + code + "a'", "").error(),
                HasSubstr("--max-expression-depth"));
  }
  EXPECT_THAT(RunPipeline("- redirect: '$" + Repeat("[?@", 10'000) + "'", "").error(),
              HasSubstr("--max-expression-depth"));
}

TEST(LimitsTest, AValueCannotGrowWithoutBound) {
  const Conditions small{.limits = {.max_record = kMiB}};
  for (const char* doubling : {"s + s", "[s, s]", "replace(s, \"x\", \"xx\")",
                               "regex_replace(s, \".+\", \"$0$0\")", "to_json([s])"}) {
    ExpectRefusal(RunPipeline(Repeat(absl::StrCat("- map: {set: {s: '", doubling, "'}}\n"), 40),
                              R"({"s":"x"})", small),
                  "--max-record");
  }
  ExpectRefusal(RunPipeline("- group: k", Repeat("{\"k\":1}\n", 200'000), small), "--max-record");
  ExpectRefusal(
      RunPipeline("- aggregate: {totals: {all: list($)}}", Repeat("{\"k\":1}\n", 200'000), small),
      "--max-record");
  ExpectRefusal(RunPipeline("- redirect: $..*..*..*..*..*",
                            "{\"a\":" + Repeat("[", 200) + Repeat("]", 200) + "}", small),
                "--max-record");
}

TEST(LimitsTest, APipelineIsBounded) {
  std::string bomb = "params:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i)
    absl::StrAppend(&bomb, "  a", i, ": &a", i, " [", Repeat(absl::StrCat("*a", i - 1, ", "), 8),
                    "]\n");
  ExpectRefusal(RunPipeline(bomb, ""), "--max-pipeline");
  ExpectRefusal(RunPipeline(Repeat("- none\n", 257), ""), "--max-steps");
}

TEST(LimitsTest, SpillingSaysWhatItLacks) {
  const std::string input = Numbered(20'000);
  ExpectRefusal(RunPipeline("- sort: n", input,
                            {.limits = {.call_memory = 64 * kKiB, .spill_limit = 100 * kKiB}}),
                "--spill-limit");
  ExpectRefusal(RunPipeline("- sort: n", input,
                            {.limits = {.call_memory = 64 * kKiB, .spill_dir = "/nonexistent"}}),
                "--spill-dir");
}

TEST(LimitsTest, AFullServerSpillsFirstAndRefusesLast) {
  const std::string input = Numbered(400'000);
  const Conditions conditions{.cuts = {100'000}};
  Engine engine({.memory = 8 * kMiB}, 2);
  const Outcome sorted = RunOn(engine, "- sort: n", input, conditions);
  EXPECT_EQ(sorted.report.records_out(), 400'000) << sorted.error();
  EXPECT_GT(sorted.spilled, 0);
  const size_t idle = engine.memory().used();
  ExpectRefusal(RunOn(engine, "- limit: {count: 1, by: n}", input, conditions), "--memory");
  // The second plan is all that is left.
  EXPECT_LT(engine.memory().used(), idle + 32 * kKiB);
  EXPECT_EQ(engine.disk().used(), 0);
}

TEST(LimitsTest, WhatIsKeptOfTinyAndBadRecordsIsCharged) {
  const Conditions conditions{.limits = {.memory = 8 * kMiB}};
  // The first is framed as it arrives. In the second, all the bad records are in one chunk.
  for (const std::string& input :
       {" " + Repeat("{}", 400'000), "{}\n{}\n" + Repeat("1\n", 70'000)}) {
    const Outcome outcome = RunPipeline("{on_error: reject, steps: [none]}", input, conditions);
    ExpectRefusal(outcome, "--memory");
  }
}

TEST(LimitsTest, RoomToNormaliseOrCollateALongTextIsCharged) {
  const Conditions conditions{.limits = {.memory = 8 * kMiB}};
  const auto error = [&](const std::string& pipeline, absl::string_view part) {
    const std::string record = R"({"s":")" + Repeat(part, 1200 * kKiB / part.size()) + "\"}";
    return RunPipeline(pipeline, record, conditions).error();
  };
  EXPECT_THAT(error("- filter: s == 'a'", "\U0001D160"), HasSubstr("--memory"));
  EXPECT_EQ(error("- filter: s == 'a'", "\u4E2D"), "");
  EXPECT_THAT(error("[sort: [{key: s, locale: de}], filter: 'false']", "a"), HasSubstr("--memory"));
}

TEST(LimitsTest, APlanIsChargedForItsRegularExpressions) {
  Engine engine({}, 1);
  EXPECT_TRUE(RunOn(engine, R"(- filter: matches(a, "[\\pL]{100}"))", "").status.ok());
  EXPECT_GT(engine.memory().used(), kMiB);
}

TEST(LimitsTest, ManyRunsMergeInSeveralPasses) {
  const std::string input = Numbered(30'000);
  const Outcome spilled =
      RunPipeline("- sort: n", input, {.limits = {.call_memory = 1}, .cuts = {10'000}});
  EXPECT_EQ(spilled, RunPipeline("- sort: n", input));
  EXPECT_GT(spilled.spilled, 2 * input.size());
}

}  // namespace
}  // namespace sluice
