#include <gtest/gtest.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "engine/catalogue/engine.h"
#include "expr/compiler.h"

namespace sluice {
namespace {

// Such as "{a:*,o:{b:*}}", and "-" for nothing.
std::string Spell(const FieldSet& fields) {
  if (fields.is_whole() || fields.is_empty()) return fields.is_whole() ? "*" : "-";
  if (!fields.OfElements().is_whole()) return "[" + Spell(fields.OfElements()) + "]";
  std::vector<std::string> parts;
  for (const std::string& name : fields.names())
    parts.push_back(name + ":" + Spell(fields.Find(name)));
  return "{" + absl::StrJoin(parts, ",") + "}";
}

class OptimizerTest : public testing::Test {
 protected:
  const Plan& PlanFor(const std::string& source) {
    const Compiled compiled = engine_.plans().FromSource(source, "test");
    if (compiled.plan == nullptr) throw std::invalid_argument(compiled.problems.at(0).message);
    return *plans_.emplace_back(compiled.plan);
  }

  std::string ReadsOf(const std::string& source, size_t step = 0) {
    return Spell(PlanFor(source).steps.at(step).reads);
  }

 private:
  Engine engine_{{}, 1};
  std::vector<std::shared_ptr<const Plan>> plans_;
};

TEST_F(OptimizerTest, AStepDecodesWhatItAndLaterStepsRead) {
  EXPECT_EQ(ReadsOf("[none]"), "-");
  EXPECT_EQ(ReadsOf("[filter: a > 1, filter: 'o.b[0].c']"), "{a:*,o:{b:*}}");
  EXPECT_EQ(ReadsOf("[filter: a > 1, filter: o.b]", 1), "{o:{b:*}}");
  EXPECT_EQ(ReadsOf("[map: {set: {o.p.q: a}}]"), "{a:*,o:{p:{}}}");
  EXPECT_EQ(ReadsOf("[filter: '$[a]']"), "*");
}

TEST_F(OptimizerTest, ElementsAreDecodedOnlyAsFarAsLambdasReadThem) {
  const auto reads = [&](const std::string& code) { return ReadsOf("[filter: '" + code + "']"); };
  EXPECT_EQ(reads("length(a) > 1"), "{a:[-]}");
  EXPECT_EQ(reads("sum(o.a, x => x.n * m) > 1"), "{m:*,o:{a:[{n:*}]}}");
  EXPECT_EQ(reads("any(a, x => all(x.b, y => y.n > x.m))"), "{a:[{b:[{n:*}],m:*}]}");
  EXPECT_EQ(reads("max(filter(a, x => x.n > 1), x => x.m) > 1"), "{a:[{m:*,n:*}]}");
  // Here whole elements go further.
  EXPECT_EQ(reads("first(filter(a, x => x.n > 1)).m"), "{a:*}");
  EXPECT_EQ(reads("any(a, x => x.n) && a[0].m"), "{a:*}");
  EXPECT_EQ(reads("any(a ?? b, x => x.n)"), "{a:*,b:*}");
  EXPECT_EQ(reads("max(a) > 1"), "{a:*}");
  EXPECT_TRUE(
      PlanFor("[filter: 'any(a, x => x == b)']").steps[0].reads.Find("a").OfElements().is_whole());
}

TEST_F(OptimizerTest, WhatIsReadAfterGatheringIsDecodedOnlyThen) {
  const Plan& plan = PlanFor("[sort: a, filter: b]");
  EXPECT_EQ(Spell(plan.steps[0].reads), "{a:*}");
  EXPECT_EQ(Spell(plan.steps[0].later_reads), "{b:*}");
  EXPECT_EQ(ReadsOf("[aggregate: {by: k, totals: {n: sum(v)}}, flatten]"), "{k:*,v:*}");
}

TEST_F(OptimizerTest, OtherFieldsAreLeftOutUnlessAChangedRecordShowsThem) {
  const auto kept = [&](const std::string& source, bool is_traced = false) {
    const FieldSet& projection = PlanFor(source).Projection(is_traced);
    return projection.is_closed() ? absl::StrJoin(projection.names(), ",") : "all";
  };
  EXPECT_EQ(kept("[tally: {totals: {n: sum(a)}}, dedupe: b, filter: c]"), "a,b,c");
  EXPECT_EQ(kept("[map: {set: {a: b}}, select: {n: c}]"), "a,b,c");
  EXPECT_EQ(kept("[map: {set: {a: b}}, select: {n: c}]", /*is_traced=*/true), "all");
  EXPECT_EQ(kept("[map: {set: {a: b}}]"), "all");
  EXPECT_EQ(kept("[map: {set: {a: b}}, group: c]"), "all");
  EXPECT_EQ(kept("[map: {set: {a: b}}, sort: c, select: a]"), "all");
}

TEST_F(OptimizerTest, ADerivedTableIsDecodedWhole) {
  const Plan& plan = PlanFor("{tables: {u: {from: t, steps: [filter: a]}}, steps: [stack: u]}");
  EXPECT_EQ(Spell(plan.tables.at(0).steps.at(0).reads), "*");
}

TEST_F(OptimizerTest, ASortKeepsOnlyWhatALimitRightAfterItWants) {
  const auto wanted = [&](const std::string& source) {
    return PlanFor(source).steps[0].results_wanted;
  };
  EXPECT_EQ(wanted("[sort: a, limit: {count: 3, offset: 2}]"), 5);
  EXPECT_EQ(wanted("[sort: a, limit: {count: 3, by: b}]"), UINT64_MAX);
  EXPECT_EQ(wanted("[sort: a, limit: {offset: 3}]"), UINT64_MAX);
  EXPECT_EQ(wanted("[sort: a, filter: b, limit: 3]"), UINT64_MAX);
}

TEST_F(OptimizerTest, OnlyKeysThatAreInTheInputArePrefetched) {
  const auto prefetches = [&](const std::string& source) {
    return PlanFor(source).steps.back().prefetches;
  };
  EXPECT_TRUE(prefetches("[map: {set: {b: 1}}, dedupe: o.k]"));
  EXPECT_FALSE(prefetches("[map: {set: {o.k: 1}}, dedupe: o.k]"));
  EXPECT_FALSE(prefetches("[dedupe: lower(k)]"));
  EXPECT_FALSE(prefetches("[sort: a, dedupe: k]"));
}

TEST(FoldingTest, ConstantsAreFoldedUnlessTheyFailOrOptimisingIsOff) {
  const auto is_folded = [](absl::string_view code, const Limits& limits = {}) {
    Arena arena;
    size_t footprint = 0;
    const std::vector<std::string> params;
    return !CompileExpression(code, {limits, arena, params, footprint})
                .value()
                ->folded()
                .is_missing();
  };
  EXPECT_TRUE(is_folded("-round(60 * 60 / 7, 2)"));
  EXPECT_FALSE(is_folded("60 * 60", {.optimizes = false}));
  EXPECT_FALSE(is_folded("60 * a"));
  EXPECT_FALSE(is_folded("1 / 0"));
}

}  // namespace
}  // namespace sluice
