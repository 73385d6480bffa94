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

TEST(LimitsTest, ReportsSpillOnAFullServer) {
  const std::string input = Numbered(120'000);
  const Conditions conditions{.cuts = {100'000}, .tables = {{"t", "{\"n\":1}"}}};
  for (const char* pipeline :
       {"- annotate: {by: n % 60000, set: {s: sum(n), next: next(n)}}",
        "- annotate: {by: n % 60000, over: so_far, last: 2, set: {m: max(n)}}",
        "- aggregate: {totals: {m: median(n * 1e20)}}",
        "- spread: {by: {k: n % 60000}, name: n % 7, value: count()}",
        "- diff: {table: t, key: n}"}) {
    Engine small({.memory = 8 * kMiB}, 1);
    const Outcome outcome = RunOn(small, pipeline, input, conditions);
    EXPECT_EQ(outcome.error(), "") << pipeline;
    EXPECT_GT(outcome.spilled, 0) << pipeline;
    EXPECT_TRUE(outcome.main() == RunPipeline(pipeline, input, conditions).main()) << pipeline;
    EXPECT_EQ(small.disk().used(), 0);
  }
}

// At this rate, two threads keep a million groups in the default --call-memory.
TEST(LimitsTest, AGroupWithASumAndAMaximumTakesUnder190Bytes) {
  constexpr size_t kGroups = 100'000;
  const Outcome outcome =
      RunPipeline("- aggregate: {by: n, totals: {c: count(), s: sum(n), m: max(n)}}",
                  Numbered(kGroups), {.limits = {.call_memory = 190 * kGroups}});
  EXPECT_EQ(outcome.report.records_out(), kGroups);
  EXPECT_EQ(outcome.spilled, 0);
}

TEST(LimitsTest, LongFramesStayWhileTheirKeysSpill) {
  const std::string input = Numbered(5000);
  const std::string pipeline =
      "- annotate: {by: 'n % 10 == 0 ? n : 0', over: so_far, set: {m: median(n), s: sum(n)}}";
  const Outcome spilled = RunPipeline(pipeline, input, {.limits = {.call_memory = 64 * kKiB}});
  EXPECT_GT(spilled.spilled, 0) << spilled.error();
  EXPECT_TRUE(spilled.main() == RunPipeline(pipeline, input).main());
}

TEST(LimitsTest, SpreadHasOnlySoManyNames) {
  for (const char* value : {"n", "sum(n)"}) {
    const std::string pipeline = absl::StrCat("- spread: {name: n, value: ", value, "}");
    const Limits limits{.max_spread_names = 500};
    EXPECT_EQ(RunPipeline(pipeline, Numbered(500), {.limits = limits}).error(), "");
    const Outcome refused = RunPipeline(pipeline, Numbered(501), {.limits = limits});
    ExpectRefusal(refused, "--max-spread-names (500)");
    // It never gets to the bad record, and says the same however the names were shared out.
    EXPECT_EQ(
        RunPipeline(pipeline, Numbered(50'000) + "oops", {.limits = limits, .threads = 3}).error(),
        refused.error());
  }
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
