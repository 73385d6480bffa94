#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <span>
#include <string>

#include "absl/strings/str_join.h"
#include "tests/engine/harness.h"
#include "tests/engine/samples.h"

namespace sluice {
namespace {

using samples::AnyPipeline, samples::Below, samples::Check, samples::OneOf, samples::Sample;
using ::testing::HasSubstr;

// Other threads and another budget, with a checkpoint after each few records or none.
void Vary(std::span<const std::string> records, Conditions& conditions) {
  conditions.threads = 1 + Below(4);
  conditions.eager = Below(4) > 0;
  conditions.limits.call_memory = size_t{1} << Below(24);
  conditions.saves_often = Below(4) == 0;
  conditions.cuts = {0};
  for (const std::string& record : records) {
    conditions.cuts.back() += record.size() + 1;
    if (Below(30) == 0) conditions.cuts.push_back(0);
  }
}

TEST(ResumeTest, IsAsIfTheStreamHadNeverBroken) {
  uint64_t spilled = 0;
  uint64_t held = 0;
  Check([&] {
    const std::string pipeline = AnyPipeline();
    Sample sample(200, Below(2) * 3000);
    if (!sample.records.empty() && Below(4) == 0)
      sample.records[Below(sample.records.size())] = OneOf({"oops", "{\"k\":1,}"});
    Conditions conditions{.tables = {{"t", Sample(12).Lines()}},
                          .trace = static_cast<uint32_t>(Below(3)),
                          .output_encoding = static_cast<v1::Encoding>(1 + Below(6))};
    if (conditions.output_encoding == v1::ENCODING_MESSAGES)
      conditions.output_encoding = v1::ENCODING_JSON;
    Outcome unbroken = RunPipeline(pipeline, sample.Lines(), conditions);
    RC_LOG() << pipeline;

    Outcome resumed;
    std::span<const std::string> rest = sample.records;
    for (size_t breaks = 1 + Below(3); resumed.status.ok(); --breaks) {
      const size_t count = breaks == 0 ? rest.size() : Below(rest.size() + 1);
      const std::span<const std::string> some =
          std::exchange(rest, rest.subspan(count)).first(count);
      Vary(some, conditions);
      conditions.saves = breaks > 0;
      Outcome part =
          RunPipeline(pipeline, some.empty() ? "" : absl::StrJoin(some, "\n") + "\n", conditions);
      for (const auto& [name, bytes] : part.outputs) resumed.outputs[name] += bytes;
      resumed.status = part.status;
      resumed.report = part.status.ok() ? part.report : v1::Report();
      spilled += part.spilled;
      for (const v1::StepReport& step : part.report.steps()) {
        held += step.held();
        RC_ASSERT(step.records_in() == step.used() + step.filtered() + step.unmatched() +
                                           step.duplicates() + step.rejected() + step.held());
      }
      conditions.state = std::move(part.state);
      if (breaks == 0) break;
    }
    RC_ASSERT(resumed == unbroken);
  });
  EXPECT_GT(spilled, 0);
  EXPECT_GT(held, 0);
}

TEST(ResumeTest, RefusesEveryCutAndEveryChangedByte) {
  const std::string pipeline = "- aggregate: {by: k, totals: {n: count()}}";
  const std::string state = RunPipeline(pipeline, "{\"k\":1}", {.saves = true}).state;
  Engine engine(Limits(), 1);
  ASSERT_EQ(RunOn(engine, pipeline, "{\"k\":1}", {.state = state}).main(), "{\"k\":1,\"n\":2}\n");
  for (size_t i = 0; i < state.size(); ++i) {
    EXPECT_THAT(RunOn(engine, pipeline, "", {.state = state.substr(0, i)}).error(),
                HasSubstr("the state is cut short"));
    std::string changed = state;
    changed[i] ^= 0x10;
    const Outcome outcome = RunOn(engine, pipeline, "", {.state = changed});
    EXPECT_EQ(ProblemOf(outcome.status).kind, ProblemKind::kInput) << i;
    EXPECT_EQ(outcome.main(), "");
  }
  EXPECT_THAT(RunOn(engine, pipeline, "", {.state = state + "x"}).error(),
              HasSubstr("more follows its end"));
}

}  // namespace
}  // namespace sluice
