#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "engine/catalogue/job.h"

namespace sluice {
namespace {

using Texts = std::vector<std::string>;

Texts Passes(const std::string& pipeline) {
  Engine engine({}, 1);
  v1::CheckRequest request;
  request.mutable_job()->set_source(pipeline);
  const v1::CheckResponse response = Check(engine, request);
  Texts steps;
  for (const v1::StepSummary& step : response.steps())
    steps.push_back(absl::StrJoin(step.passes(), "; "));
  return steps;
}

TEST(PassesTest, EachStageSaysWhatItDecodes) {
  EXPECT_EQ(Passes("[filter: a.b > 1, sort: lower(c), filter: d > 1]"),
            (Texts{"decodes only `a.b`, `c`", "ends a stage", "decodes only `d`"}));
  EXPECT_EQ(Passes("[none]"), Texts{"decodes no field"});
}

TEST(PassesTest, ASortKeepsWhatTheLimitWants) {
  EXPECT_EQ(Passes("[sort: lower(c), limit: {count: 3, offset: 2}]"),
            (Texts{"decodes only `c`; keeps only its first 5 results; ends a stage",
                   "decodes no field; runs in order, on one thread"}));
}

TEST(PassesTest, OnlyAKeyThatIsInTheInputIsPrefetched) {
  EXPECT_EQ(Passes("[none, aggregate: {by: k}]").at(1), "prefetches its keys; ends a stage");
  EXPECT_EQ(Passes("[map: {set: {k: j}}, aggregate: {by: k}]").at(1), "ends a stage");
}

TEST(PassesTest, OnlyTheOutermostConstantsAreListed) {
  EXPECT_EQ(Passes("[none, filter: n * (2 + 3) > 24 * 60 * 60]").at(1),
            "computes `(2 + 3)`, `24 * 60 * 60` once");
}

TEST(PassesTest, OrderHoldsToTheEndOfTheStage) {
  EXPECT_EQ(
      Passes("[filter_js: r => r.n, aggregate: {by: k}, filter_js: r => n = 1]"),
      (Texts{"decodes whole records; runs in order, on one thread; may use several script workers",
             "prefetches its keys; runs in order, on one thread; ends a stage",
             "runs in order, on one thread"}));
}

}  // namespace
}  // namespace sluice
