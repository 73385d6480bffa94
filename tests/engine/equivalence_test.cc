// Whole pipelines, run the fast way and the plain way.

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "codec/chunk.h"
#include "tests/engine/harness.h"
#include "tests/engine/rich_samples.h"

namespace sluice {
namespace {

using samples::AsIndentedArray, samples::AsLines, samples::RichPipeline, samples::RichRecords;

// Outputs are long, so this shows only where they part.
void ExpectSame(Outcome actual, const Outcome& expected) {
  EXPECT_NE(expected.status.code(), absl::StatusCode::kInternal);
  EXPECT_EQ(actual.status, expected.status);
  EXPECT_EQ(actual.report.DebugString(), expected.report.DebugString());
  EXPECT_EQ(actual.outputs.size(), expected.outputs.size());
  for (const auto& [name, text] : expected.outputs) {
    const std::string& other = actual.outputs[name];
    if (other == text) continue;
    const size_t same = std::ranges::mismatch(text, other).in1 - text.begin();
    const size_t from = same - std::min<size_t>(same, 200);
    EXPECT_EQ(other.substr(from, 400), text.substr(from, 400)) << name << " at byte " << same;
  }
}

TEST(EquivalenceTest, OptimisingChangesNothing) {
  size_t runs = 0;
  size_t fruitful = 0;
  ForSeeds(400, [&](Random& random) {
    const std::string pipeline = RichPipeline(random);
    SCOPED_TRACE(pipeline);
    const std::vector<std::string> records = RichRecords(random, 40, 6);
    std::string input = random.OneIn(2) ? AsLines(records) : AsIndentedArray(records);
    Conditions conditions{.tables = {{"t", AsLines(RichRecords(random, 4, 6))}},
                          .trace = random.OneIn(3) ? 12U : 0U};
    if (random.OneIn(3)) {
      conditions.input_encoding = random.OneIn(2) ? v1::ENCODING_RECORDS : v1::ENCODING_STRUCTS;
      input = RunPipeline("{on_error: reject, steps: [none]}", input,
                          {.output_encoding = conditions.input_encoding})
                  .main();
    }
    if (random.OneIn(4)) conditions.output_encoding = v1::ENCODING_RECORDS;
    const Outcome optimised = RunPipeline(pipeline, input, conditions);
    conditions.limits.optimizes = false;
    ExpectSame(optimised, RunPipeline(pipeline, input, conditions));
    ++runs;
    fruitful += optimised.main().empty() ? 0 : 1;
  });
  EXPECT_GT(fruitful, runs * 2 / 3);
}

void VaryAndCompare(const std::string& pipeline, const std::string& input, Conditions conditions,
                    Random& random, uint64_t& spilled) {
  SCOPED_TRACE(pipeline);
  const Outcome plain = RunPipeline(pipeline, input, conditions);
  conditions.threads = 2 + random.Below(3);
  conditions.cuts = {1 + random.Below(50), 1 + random.Below(input.size())};
  conditions.eager = !random.OneIn(4);
  if (random.OneIn(2)) conditions.limits.call_memory = size_t{1} << (10 + random.Below(12));
  const Outcome varied = RunPipeline(pipeline, input, conditions);
  spilled += varied.spilled;
  ExpectSame(varied, plain);
}

TEST(EquivalenceTest, ManyMorselsOnManyLanesGiveWhatOneLaneDoes) {
  uint64_t spilled = 0;
  ForSeeds(40, [&](Random& random) {
    std::vector<std::string> records = RichRecords(random, 300, random.OneIn(2) ? 6 : 200, 6000);
    if (random.OneIn(4)) records[200 + random.Below(100)] = random.OneOf({R"({"k":)", "7"});
    const std::string input = random.OneIn(4) ? AsIndentedArray(records) : AsLines(records);
    ASSERT_GT(input.size(), 12 * Chunk::kTargetBytes);
    const std::string pipeline = RichPipeline(random);
    VaryAndCompare(pipeline, input,
                   {.tables = {{"t", AsLines(RichRecords(random, 4, 6))}},
                    .trace = random.OneIn(2) ? 60U : 0U},
                   random, spilled);
  });
  EXPECT_GT(spilled, 0);
}

// Each morsel gives several times what a journal, or a morsel's encoded pieces, may hold.
TEST(EquivalenceTest, FullBuffersAndLateTroubleChangeNothing) {
  std::string input;
  for (int i = 0; i < 100; ++i) {
    absl::StrAppend(&input, R"({"i":)", i, R"(,"v":)", i == 90 ? "\"late\"" : "1", R"(,"l":[)",
                    Repeat("1,2,", 20), R"(3],"pad":")", std::string(8000, 'x'), "\"}\n");
  }
  Random random(0);
  uint64_t spilled = 0;
  for (const char* on_error : {"", "on_error: reject\n"}) {
    for (const char* steps : {
             "[explode: l, filter: {where: v * l > 1, otherwise: rest}]",
             "[explode: l, filter: {where: l < 3, otherwise: rest}, limit: {offset: 1}, filter: v "
             "> 0]",
             "[sort: -i, explode: l, filter: v > 0, limit: {count: 30, by: i}, sort: v]",
             "[dedupe: i, explode: l, limit: {offset: 1}, group: {by: i, sorted: true}, sort: "
             "id.i]",
             "[sort: v, explode: l, filter: absent == null, aggregate: {by: l, totals: {v: "
             "max(v)}}]",
         }) {
      VaryAndCompare(absl::StrCat(on_error, "steps: ", steps), input, {.trace = 150}, random,
                     spilled);
    }
  }
}

// A refusal is thrown from wherever memory runs out, on any thread.
TEST(EquivalenceTest, WithLittleMemoryACallGivesTheSameOrIsRefusedAndLeavesNothing) {
  size_t refused = 0;
  size_t served = 0;
  ForSeeds(60, [&](Random& random) {
    const std::string pipeline = RichPipeline(random);
    SCOPED_TRACE(pipeline);
    const std::string input = AsLines(RichRecords(random, 60, 20, size_t{4000} << random.Below(4)));
    Conditions conditions{.cuts = {300 * kKiB},
                          .tables = {{"t", AsLines(RichRecords(random, 4, 6, 50'000))}}};
    Engine engine({.memory = 500 * kKiB + random.Below(4 * kMiB)}, 1 + random.Below(3));
    RunOn(engine, pipeline, "", conditions);
    const size_t held_by_plans = engine.memory().used();
    const Outcome outcome = RunOn(engine, pipeline, input, conditions);
    EXPECT_LE(engine.memory().used(), held_by_plans);
    EXPECT_EQ(engine.disk().used(), 0);
    if (outcome.error().find("--memory") != std::string::npos) {
      ++refused;
    } else {
      ++served;
      ExpectSame(outcome, RunPipeline(pipeline, input, conditions));
    }
  });
  EXPECT_GT(refused, 5);
  EXPECT_GT(served, 5);
}

// `min` and `max` keep an everyday number in another way than `min_by` and `max_by` do.
TEST(EquivalenceTest, AnExtremeKeepsItsSpelling) {
  ForSeeds(40, [](Random& random) {
    std::string input;
    for (int i = 0; i < 600; ++i) {
      const std::string small = absl::StrCat(
          random.OneOf({"", "-"}), random.Below(3),
          random.OneOf({"", ".0", ".50", ".5", ".000000", ".000001", ".0000010", "e0"}));
      absl::StrAppend(&input, R"({"k":)", random.Below(150), R"(,"v":)",
                      random.OneIn(2) ? small : random.Number(), "}\n");
    }
    const Conditions conditions{
        .limits = {.call_memory = random.OneIn(2) ? kKiB : kGiB}, .threads = 2, .cuts = {2000}};
    for (const char* step :
         {"- aggregate: {by: k, totals: ", "- annotate: {by: k, over: so_far, set: "}) {
      const auto results = [&](const char* totals) {
        return RunPipeline(absl::StrCat(step, totals, "}"), input, conditions).main();
      };
      const std::string expected =
          results("{a: 'min_by(v, v)', b: 'max_by(v, v)', c: 'max_by(-v, -v)'}");
      ASSERT_NE(expected, "");
      ASSERT_EQ(results("{a: min(v), b: max(v), c: max(-v)}"), expected);
    }
  });
}

// The rows of `t` are kept as text, and those of a derived table are decoded.
TEST(EquivalenceTest, ItMakesNoDifferenceHowATableIsKept) {
  ForSeeds(40, [](Random& random) {
    std::string table;
    std::string input;
    for (int i = 0; i < 100; ++i) {
      const auto row = [&] {
        return absl::StrCat(R"({"id":)", i, R"(,"o":)", random.Object(2, random.OneIn(2)), "}\n");
      };
      const std::string own = row();
      table += random.OneIn(9) ? "" : own;
      input += random.OneIn(3) ? row() : own;
    }
    for (const char* steps : {"[diff: {table: $, key: id}]", "[append: $]",
                              "[append: $, filter: id > 3, map: {set: {o.n: id}}, sort: id]"}) {
      const auto results = [&](const char* tables, const char* name) {
        const std::string pipeline =
            absl::StrCat(tables, "steps: ", absl::StrReplaceAll(steps, {{"$", name}}));
        return RunPipeline(pipeline, input, {.tables = {{"t", table}}}).main();
      };
      const std::string expected = results("tables: {u: {from: t}}\n", "u");
      ASSERT_NE(expected, "") << steps;
      ASSERT_EQ(results("", "t"), expected) << steps;
    }
  });
}

// So many groups are read ahead of the records.
TEST(EquivalenceTest, PrefetchingChangesNothing) {
  std::string input;
  for (int i = 0; i < 12'000; ++i) {
    const std::string key = i % 500 == 0 ? R"({"a":["\n"]})" : absl::StrCat(i * 7919 % 9000);
    absl::StrAppend(&input, i % 700 == 0 ? R"({"p":{"k":)" : R"({"o":{"k":)", key, "}}\n");
  }
  for (const char* pipeline :
       {"- aggregate: {by: {k: o.k}, totals: {n: count()}}", "[filter: has(o), dedupe: o.k]"}) {
    ExpectSame(RunPipeline(pipeline, input, {.threads = 2}),
               RunPipeline(pipeline, input, {.limits = {.optimizes = false}}));
  }
}

}  // namespace
}  // namespace sluice
