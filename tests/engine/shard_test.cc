// A small model of a framework that shuffles, which follows only the protocol's comments.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <functional>
#include <map>

#include "absl/strings/str_replace.h"
#include "base/status_macros.h"
#include "engine/catalogue/job.h"
#include "engine/shard/merge.h"
#include "tests/engine/harness.h"
#include "tests/engine/samples.h"

namespace sluice {
namespace {

using samples::AnyJson, samples::OneOf;
using samples::AnyPipeline, samples::Below, samples::Check, samples::Sample, samples::Texts;
using testing::HasSubstr;

struct Placed {
  std::string order;
  std::string key;
  int64_t position;
  std::string json;
};
using Rows = std::vector<Placed>;

Rows NumberedRows(const Texts& records) {
  Rows rows;
  for (const std::string& json : records)
    rows.push_back({"", "", static_cast<int64_t>(rows.size()) + 1, json});
  return rows;
}

void AddBatch(const std::string& name, const Rows& rows, v1::TransformRequest& request) {
  v1::Batch& batch = *request.add_inputs();
  batch.set_name(name);
  for (const Placed& row : rows) {
    batch.mutable_documents()->add_documents(row.json);
    batch.mutable_places()->add_positions(row.position);
    if (!row.order.empty()) batch.mutable_places()->add_orders(row.order);
  }
}

class Cluster {
 public:
  // Whether it passes on partial totals where it can.
  bool uses_partials = true;
  // How many records of the input stay together, if the shards don't get ranges of it.
  size_t block_size = 0;
  // The main input of each stage but the first. A test may change it.
  std::function<void(Rows&)> on_shuffle = [](Rows& /*rows*/) {};

  Cluster(const std::string& pipeline, size_t shards, const Texts& table, Limits limits = {})
      : engine_(std::move(limits), 1), shards_(shards), table_(NumberedRows(table)) {
    merge_.mutable_job()->set_source(pipeline);
    v1::CheckRequest request;
    *request.mutable_job() = merge_.job();
    plan_ = sluice::Check(engine_, request);
  }

  Outcome Run(const Texts& records) {
    Outcome outcome;
    outcome.status = RunStages(NumberedRows(records), outcome.report);
    for (auto& [name, rows] : outputs_) {
      std::ranges::sort(rows, {}, &Placed::order);
      for (const Placed& row : rows) outcome.outputs[name] += row.json + "\n";
    }
    return outcome;
  }

 private:
  absl::Status RunStages(Rows rows, v1::Report& report) {
    v1::Shard shard;
    shard.set_reports_tables(true);
    RETURN_IF_ERROR(RunShard(shard, {}, table_));
    shard.Clear();
    for (v1::StepSummary first; true;) {
      const auto stays = [&](const v1::StepSummary& step) {
        return step.scope() == v1::SCOPE_RECORD && step.table().empty();
      };
      int end = static_cast<int>(shard.end_step());
      while (end < plan_.steps_size() && stays(plan_.steps(end))) ++end;
      shard.set_end_step(end);
      shard.set_gives_partials(uses_partials && end < plan_.steps_size() &&
                               plan_.steps(end).has_partials() && !IsByKey(first));
      RETURN_IF_ERROR(RunStage(shard, first, std::move(rows)));
      if (end == plan_.steps_size()) break;
      rows = std::exchange(outputs_[""], {});
      on_shuffle(rows);
      shard.set_takes_partials(shard.gives_partials());
      first = plan_.steps(end);
      shard.set_first_step(end);
      shard.set_end_step(end + 1);
    }
    ASSIGN_OR_RETURN(const v1::MergeResponse merged, Merge(engine_, merge_, cancellation_));
    report = merged.report();
    return absl::OkStatus();
  }

  absl::Status RunStage(v1::Shard shard, const v1::StepSummary& first, Rows rows) {
    const std::vector<Rows> parts = Split(std::move(rows), first);
    std::vector<Rows> tables(parts.size(), table_);
    if (!first.table().empty()) {
      v1::Shard of_table = shard;
      of_table.set_end_step(shard.first_step());
      of_table.set_of_table(true);
      of_table.clear_gives_partials();
      RETURN_IF_ERROR(RunShard(of_table, table_, table_));
      merge_.mutable_reports()->RemoveLast();
      tables = Split(std::exchange(outputs_[""], {}), first);
    }
    for (size_t i = 0; i < parts.size(); ++i) {
      RETURN_IF_ERROR(RunShard(shard, parts[i], tables[i]));
      shard.set_number(i + 1);
      shard.set_records_before(shard.records_before() + parts[i].size());
    }
    return absl::OkStatus();
  }

  static bool IsByKey(const v1::StepSummary& step) {
    return step.scope() == v1::SCOPE_KEYED || !step.table().empty();
  }

  // Later blocks come first, as larger files do in Spark.
  std::vector<Rows> DealBlocks(const Rows& rows) const {
    std::vector<Rows> parts(shards_);
    for (size_t i = 0; i < rows.size(); ++i) {
      Rows& part = parts[i / block_size % shards_];
      part.insert(part.begin() + static_cast<ptrdiff_t>(i % block_size), rows[i]);
    }
    return parts;
  }

  std::vector<Rows> Split(Rows rows, const v1::StepSummary& step) const {
    if (step.step().empty() && block_size > 0) return DealBlocks(rows);
    std::vector<Rows> parts(step.scope() == v1::SCOPE_GLOBAL ? 1 : shards_);
    const bool by_key = IsByKey(step);
    std::ranges::stable_sort(rows, {}, &Placed::order);
    if (step.scope() == v1::SCOPE_RANGED)
      std::ranges::sort(rows, {}, [](const Placed& row) { return std::tie(row.key, row.order); });
    for (size_t i = 0; i < rows.size(); ++i) {
      const size_t hash = rows[i].key.empty() ? i : std::hash<std::string>()(rows[i].key);
      parts[by_key ? hash % parts.size() : i * parts.size() / rows.size()].push_back(rows[i]);
    }
    for (Rows& part : parts) std::ranges::stable_sort(part, {}, &Placed::order);
    return parts;
  }

  absl::Status RunShard(const v1::Shard& shard, const Rows& rows, const Rows& table) {
    v1::TransformRequest request;
    *request.mutable_job() = merge_.job();
    *request.mutable_job()->mutable_shard() = shard;
    AddBatch("t", table, request);
    AddBatch("", rows, request);
    ASSIGN_OR_RETURN(const v1::TransformResponse response,
                     TransformMessages(engine_, std::move(request)));
    *merge_.add_reports() = response.report();
    for (const v1::Batch& batch : response.outputs()) {
      const v1::Places& places = batch.places();
      for (int i = 0; i < batch.documents().documents_size(); ++i) {
        outputs_[batch.name()].push_back({places.orders(i), places.keys(i), places.positions(i),
                                          batch.documents().documents(i)});
      }
    }
    return absl::OkStatus();
  }

  Engine engine_;
  Cancellation cancellation_;
  size_t shards_;
  Rows table_;
  v1::MergeRequest merge_;
  v1::CheckResponse plan_;
  std::map<std::string, Rows> outputs_;
};

// Less the measurements, and the warnings, of which those that compare records see only a shard's.
std::string Ledger(v1::Report report) {
  report.clear_warnings();
  ClearMeasurements(report);
  return report.DebugString();
}

std::string Lines(const Texts& records) { return absl::StrJoin(records, "\n"); }

TEST(ShardTest, ShardsGiveWhatOneCallGives) {
  size_t compared = 0;
  Check([&] {
    const std::string pipeline = AnyPipeline();
    const Sample sample(60);
    const Sample table(12);
    const Outcome whole = RunPipeline(pipeline, sample.Lines(), {.tables = {{"t", table.Lines()}}});
    const Limits limits{.call_memory = size_t{1} << Below(30)};
    Cluster cluster(pipeline, 1 + Below(7), table.records, limits);
    cluster.uses_partials = Below(2) == 0;
    const Outcome spread = cluster.Run(sample.records);
    RC_LOG() << pipeline << whole.error() << "\n" << spread.error();
    RC_ASSERT(spread.status.code() == whole.status.code());
    if (!whole.status.ok()) return;
    RC_ASSERT(spread.outputs == whole.outputs);
    RC_ASSERT(Ledger(spread.report) == Ledger(whole.report));
    ++compared;
  });
  EXPECT_GT(compared, 50);
}

std::string AnyAggregate() {
  Texts totals;
  for (size_t i = Below(4) + 1; i > 0; --i) {
    totals.push_back(absl::StrCat(
        "t", i, ": '",
        OneOf({"count()", "count(w)", "sum(v)", "avg(v)", "sum(v / 3)", "min(v)", "max(v)",
               "max(w)", "first(w)", "last(w)", "last($)", "1 / (count() - 2)", "stddev(v)",
               "min_by(i, v)", "max_by(v, w)", "any(v == 1)", "all(v != null)"}),
        "'"));
  }
  return absl::StrCat("aggregate: {", OneOf({"", "by: k, ", "by: k, ", "by: {k: k, odd: i % 2}, "}),
                      OneOf({"", "skip_missing: true, "}), "totals: {", absl::StrJoin(totals, ", "),
                      "}}");
}

TEST(ShardTest, PartialTotalsGiveWhatOneCallGives) {
  size_t compared = 0;
  Check([&] {
    const std::string pipeline = absl::StrCat(
        OneOf({"on_error: reject\n", "on_error: reject\n", "on_error: reject\n", ""}), "steps: [",
        OneOf({"", "", "filter: i % 7 > 2, ", "explode: w, ", "sort: w, ", "limit: 30, ",
               "map: {set: {j: 1 / (i - 5)}}, "}),
        AnyAggregate(), OneOf({"", "", ", aggregate: {totals: {n: count(), t: last(t1)}}"}), "]");
    Texts records(Below(60));
    const bool is_extreme = Below(4) == 0;
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string v =
          is_extreme
              ? OneOf({"9e6144", "-9e6144", "1e-6140", "1e40", "-1e40", "0.1", "1"})
              : OneOf({"1", "1.0", "10e-1", "2.50", "2.5", "null",
                       "0.1234567890123456789012345678901234567", Below(9) == 0 ? AnyJson() : "1"});
      records[i] =
          absl::StrCat("{\"k\":", OneOf({"1", "1.0", "null", "\"a\"", "\"\\u0061\"", "[2]"}),
                       ",\"v\":", v, ",\"w\":", AnyJson(), ",\"i\":", i, "}");
    }
    const Outcome whole = RunPipeline(pipeline, Lines(records) + "\n");
    Cluster cluster(pipeline, 1 + Below(5), {}, {.call_memory = size_t{1} << Below(30)});
    cluster.block_size = Below(8);
    const Outcome spread = cluster.Run(records);
    RC_LOG() << pipeline << "\n" << whole << "\n" << spread;
    RC_ASSERT(spread.status.code() == whole.status.code());
    if (!whole.status.ok()) return;
    RC_ASSERT(spread.outputs == whole.outputs);
    RC_ASSERT(Ledger(spread.report) == Ledger(whole.report));
    ++compared;
  });
  EXPECT_GT(compared, 50);
}

TEST(ShardTest, OnlyOnePartialForEachKeyAndShardIsShuffled) {
  Texts records;
  for (int i = 0; i < 100; ++i) records.push_back(absl::StrCat("{\"k\":", i % 2, "}"));
  const auto shuffled = [&](const std::string& total) {
    Cluster cluster(absl::StrCat("[aggregate: {by: k, totals: {t: ", total, "}}]"), 3, {});
    size_t count = 0;
    cluster.on_shuffle = [&](Rows& rows) { count = rows.size(); };
    EXPECT_EQ(cluster.Run(records).report.records_in(), 100);
    return count;
  };
  EXPECT_EQ(shuffled("sum(k)"), 6);
  EXPECT_EQ(shuffled("list(k)"), 100);
}

TEST(ShardTest, PartialTotalsAreCheckedAndAccountedFor) {
  const auto error = [](const Texts& partials) {
    Cluster cluster(
        "{on_error: reject, steps: [aggregate: {by: k, totals: {a: avg(v), m: max(v)}}]}", 1, {});
    cluster.on_shuffle = [&](Rows& rows) { rows = NumberedRows(partials); };
    return cluster.Run({R"({"k":1,"v":2})"}).error();
  };
  const std::string good =
      R"({"records":1,"k0":1,"t0":2,"t1":1,"t2":2,"t3":3,"t4":1,"t5":0,"t6":0})";
  EXPECT_EQ(error({good}), "");
  EXPECT_THAT(error({}), HasSubstr("got 1 record but accounts for 0"));
  EXPECT_THAT(error({good, good}), HasSubstr("got 1 record but accounts for 2"));
  const std::vector<std::pair<std::string, std::string>> damages = {
      {good, "{}"},
      {"k0", "k"},
      {R"(s":1)", R"(s":0)"},
      {R"(t0":2)", R"(t0":"2")"},
      {R"(t0":2)", R"(t0":1e999999999)"},
      {R"(t0":2)", R"(t0":1e-999999999)"},
      {R"(t1":1)", R"(t1":-1)"},
      {R"(t3":3)", R"(t3":300)"},
      {R"(t3":3)", R"(t3":4)"},
      {R"(t4":1)", R"(t4":1.5)"}};
  for (const auto& damage : damages) {
    EXPECT_THAT(error({absl::StrReplaceAll(good, {damage})}),
                HasSubstr("is not one of this step's partial totals"))
        << damage.second;
  }
}

const Texts kFour = {R"({"n":4})", R"({"n":3})", R"({"n":2,"rare":1})", R"({"n":1})"};

TEST(ShardTest, IdxCountsThroughAllShards) {
  const Outcome outcome =
      Cluster("[sort: n, foreach_js: '(item, idx) => ({idx, n: item.n})']", 3, {}).Run(kFour);
  EXPECT_EQ(outcome.main(), R"({"idx":0,"n":1}
{"idx":1,"n":2}
{"idx":2,"n":3}
{"idx":3,"n":4}
)");
}

TEST(ShardTest, LogsAreInTheOrderOfTheScriptsInput) {
  const Outcome outcome = Cluster("[sort: n, filter_js: r => console.log(r.n)]", 3, {}).Run(kFour);
  Texts lines;
  for (const v1::LogLine& line : outcome.report.logs()) lines.push_back(line.text());
  EXPECT_EQ(lines, (Texts{"1", "2", "3", "4"}));
}

TEST(ShardTest, AScriptThatMayKeepStateIsNotSplit) {
  Engine engine({}, 1);
  const auto scope = [&](const std::string& code) {
    v1::CheckRequest request;
    request.mutable_job()->set_source("params: {least: 1}\nsteps:\n- filter_js: |\n    " + code);
    return sluice::Check(engine, request).steps().at(0).scope();
  };
  EXPECT_EQ(scope("r => r.n > params.least"), v1::SCOPE_COUNTED);
  EXPECT_EQ(scope("r => params.least++"), v1::SCOPE_GLOBAL);
}

TEST(ShardTest, WarningsAreAboutAllRecords) {
  const std::string pipeline =
      "steps: [filter: rare == 1 || absent == 1, join: {table: t, key: n}]";
  const Texts table = {R"({"n":2})", R"({"m":1})", R"({"m":2})", R"({"m":3})"};
  const Outcome whole = RunPipeline(pipeline, Lines(kFour), {.tables = {{"t", Lines(table)}}});
  const Outcome spread = Cluster(pipeline, 4, table).Run(kFour);
  ASSERT_EQ(spread.report.warnings_size(), 1) << spread;
  EXPECT_THAT(spread.report.warnings(0).message(), HasSubstr("`absent` is in none of 3 records"));
  EXPECT_EQ(spread.report.warnings(0).DebugString(), whole.report.warnings(0).DebugString());
}

TEST(ShardTest, ErrorsHaveTheirPositionInTheWhole) {
  EXPECT_THAT(Cluster("[sort: n, map: {set: {m: 1 / (n - 3)}}]", 4, {}).Run(kFour).error(),
              HasSubstr("step 2 (map), position 2: "));
}

TEST(ShardTest, ChecksSeeTheTotalsOfAllStages) {
  const auto run = [](const std::string& check) {
    const std::string steps =
        "[tally: {totals: {before: count()}}, filter: n > 1, "
        "tally: {totals: {after: count()}}]";
    return Cluster(absl::StrCat("steps: ", steps, "\nchecks: ", check), 2, {}).Run(kFour);
  };
  EXPECT_EQ(run("before == after + 1").error(), "");
  EXPECT_THAT(run("before == after").error(), HasSubstr("`before` is 4"));
}

TEST(ShardTest, WrongUseIsRefused) {
  Engine engine({}, 1);
  v1::TransformRequest request;
  request.mutable_job()->set_source("[none, sort: n]");
  const auto error = [&](uint32_t first, uint32_t end) {
    request.mutable_job()->mutable_shard()->set_first_step(first);
    request.mutable_job()->mutable_shard()->set_end_step(end);
    return std::string(TransformMessages(engine, request).status().message());
  };
  EXPECT_THAT(error(0, 3), HasSubstr("is not a range"));
  EXPECT_THAT(error(2, 1), HasSubstr("is not a range"));
  EXPECT_THAT(error(0, 2), HasSubstr("must end before step 2 (sort)"));
  request.mutable_job()->mutable_shard()->set_gives_partials(true);
  EXPECT_THAT(error(0, 1), HasSubstr("has no partial totals"));
  EXPECT_THAT(error(1, 2), HasSubstr("has no partial totals"));
  request.mutable_job()->mutable_shard()->Clear();
  request.mutable_job()->mutable_shard()->set_takes_partials(true);
  EXPECT_THAT(error(1, 2), HasSubstr("doesn't start with a step that has partial totals"));
  request.mutable_job()->mutable_shard()->Clear();
  request.add_inputs()->set_json("{}");
  EXPECT_THAT(error(0, 1), HasSubstr("`places` for each"));

  v1::MergeRequest merge;
  merge.mutable_job()->set_source("- none");
  merge.add_reports()->set_version("another");
  EXPECT_THAT(std::string(Merge(engine, merge, Cancellation()).status().message()),
              HasSubstr("different versions"));
}

}  // namespace
}  // namespace sluice
