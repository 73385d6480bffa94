#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_join.h"
#include "record/json/json_parser.h"
#include "record/key.h"
#include "tests/engine/harness.h"
#include "tests/engine/samples.h"

namespace sluice {
namespace {

using samples::AnyPipeline, samples::Below, samples::Check, samples::OneOf, samples::Sample,
    samples::Texts;

// The model's own order, which doesn't use keys' bytes for numbers and text.
int Order(const std::string& a, const std::string& b) {
  Arena arena;
  static JsonParser parser(8);
  const Value first = parser.Parse(a, arena);
  return Compare(first, parser.Parse(b, arena));
}

TEST(PropertyTest, NothingDependsOnBatchesThreadsOrMemory) {
  uint64_t spilled = 0;
  Check([&] {
    const std::string pipeline = AnyPipeline();
    Sample sample(200, 3000);
    if (!sample.records.empty() && Below(4) == 0)
      sample.records[Below(sample.records.size())] = OneOf({"{\"k\":", "oops", "{\"k\":1,}"});
    Conditions conditions{.tables = {{"t", Sample(12, 3000).Lines()}}};
    const Outcome plain = RunPipeline(pipeline, sample.Lines(), conditions);
    RC_ASSERT(plain.status.code() != absl::StatusCode::kInternal);
    for (const v1::StepReport& step : plain.report.steps()) {
      RC_ASSERT(step.records_in() == step.used() + step.filtered() + step.unmatched() +
                                         step.duplicates() + step.rejected());
    }

    conditions.threads = 1 + Below(4);
    conditions.cuts = {1 + Below(50), 1 + Below(400'000)};
    conditions.eager = Below(4) > 0;
    conditions.limits.call_memory = size_t{1} << Below(21);
    const Outcome varied = RunPipeline(pipeline, sample.Lines(), conditions);
    spilled += varied.spilled;
    RC_LOG() << pipeline;
    RC_ASSERT(varied == plain);
  });
  EXPECT_GT(spilled, 0);
}

TEST(PropertyTest, NoneReturnsWhatItGot) {
  Check([] {
    const std::string lines = Sample().Lines();
    RC_ASSERT(RunPipeline("- none", lines, {.cuts = {1 + Below(300)}}).main() == lines);
  });
}

TEST(PropertyTest, KeyOrderIsValueOrder) {
  Check([] {
    Arena arena;
    JsonParser parser(8);
    const Sample sample(40);
    for (const std::string& a : sample.keys) {
      for (const std::string& b : sample.keys) {
        const int by_key = KeyOf(parser.Parse(a, arena)).compare(KeyOf(parser.Parse(b, arena)));
        RC_ASSERT((by_key < 0) == (Order(a, b) < 0) && (by_key == 0) == (Order(a, b) == 0));
      }
    }
  });
}

TEST(PropertyTest, SortIsAStableSort) {
  Check([] {
    const Sample sample;
    std::multimap<std::string, std::string, bool (*)(const std::string&, const std::string&)>
        sorted([](const std::string& a, const std::string& b) { return Order(a, b) < 0; });
    for (size_t i = 0; i < sample.keys.size(); ++i)
      sorted.emplace(sample.keys[i], sample.records[i]);
    std::string expected;
    for (const auto& [key, record] : sorted) absl::StrAppend(&expected, record, "\n");
    RC_ASSERT(RunPipeline("- sort: k", sample.Lines()).main() == expected);
  });
}

TEST(PropertyTest, GroupIsANestedLoop) {
  Check([] {
    const Sample sample(60);
    std::string expected;
    for (auto key = sample.keys.begin(); key != sample.keys.end(); ++key) {
      if (std::any_of(sample.keys.begin(), key,
                      [&](const std::string& earlier) { return Order(earlier, *key) == 0; }))
        continue;
      Texts members;
      for (size_t i = 0; i < sample.keys.size(); ++i) {
        if (Order(sample.keys[i], *key) == 0) members.push_back(sample.records[i]);
      }
      absl::StrAppend(&expected, R"({"id":{"k":)", *key, R"(},"items":[)",
                      absl::StrJoin(members, ","), "]}\n");
    }
    RC_ASSERT(RunPipeline("- group: k", sample.Lines()).main() == expected);
  });
}

TEST(PropertyTest, JoinIsANestedLoop) {
  Check([] {
    const Sample input(40);
    const Sample table(40);
    std::string expected;
    for (size_t i = 0; i < input.keys.size(); ++i) {
      const std::string& key = input.keys[i];
      for (size_t j = 0;
           j < table.keys.size() && key != "null" && key != R"("")" && key != R"(" ")"; ++j) {
        if (Order(key, table.keys[j]) != 0) continue;
        absl::StrAppend(&expected, input.records[i].substr(0, input.records[i].size() - 1),
                        ",\"row\":", table.records[j], "}\n");
      }
    }
    RC_ASSERT(RunPipeline("- join: {table: t, key: k, into: row}", input.Lines(),
                          {.tables = {{"t", table.Lines()}}})
                  .main() == expected);
  });
}

}  // namespace
}  // namespace sluice
