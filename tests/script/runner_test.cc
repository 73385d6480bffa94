#include "script/runner.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/engine/harness.h"

namespace sluice::script {
namespace {

// So slow that a second worker soon pays.
std::string Slow(absl::string_view rest) {
  return absl::StrCat("(r, idx) => { const end = Date.now() + 2; while (Date.now() < end); ", rest,
                      " }");
}

const std::string kRecord = absl::StrCat(R"({"p":")", std::string(20 * kKiB, 'x'), "\"}");

class RunnerTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(reservation_.ok());
    ASSERT_TRUE(runner_.Start({"{}"}, [](const auto&...) { return absl::OkStatus(); }).ok());
  }

  void Answer() {
    ASSERT_TRUE(
        runner_
            .AnswerFirstBatch([&](const Runner::Entry& entry, const script::Answer& answer) {
              EXPECT_EQ(entry.position, answered_);
              EXPECT_EQ(answer.text, absl::StrCat("{\"idx\":", answered_++, "}"));
              return absl::OkStatus();
            })
            .ok());
  }

  void Add() {
    runner_.Add({kRecord, "", added_++});
    while (runner_.is_full() && !HasFailure()) Answer();
  }

  // Until more batches wait than one worker is given.
  void Spread() {
    while (added_ - answered_ < 9 && added_ < 5000) Add();
    ASSERT_EQ(pool_.size(), 2);
  }

  void Finish() {
    for (int i = 0; i < 40; ++i) Add();
    runner_.SendOpenBatch();
    while (runner_.is_busy() && !HasFailure()) Answer();
    EXPECT_EQ(answered_, added_);
  }

  const Limits limits_{.script_workers = 2};
  Quota memory_{kGiB};
  Pool pool_{limits_, memory_};
  Cancellation cancellation_;
  absl::StatusOr<Pool::Reservation> reservation_ = pool_.Reserve(1, cancellation_);
  const std::string code_ = Slow("return {idx}");
  Runner runner_{pool_, cancellation_, {code_, Type::kEach, 10, 0, /*most_workers=*/4}};
  int64_t added_ = 0;
  int64_t answered_ = 0;
};

TEST_F(RunnerTest, ASmallInputHasOneWorker) {
  for (int i = 0; i < 4; ++i) Add();
  EXPECT_EQ(pool_.size(), 1);
}

TEST_F(RunnerTest, SparesAnswerInOrderAndWithinTheLimit) {
  Spread();
  Finish();
  EXPECT_EQ(pool_.size(), 2);
}

TEST_F(RunnerTest, ASpareGivesWayToAReservation) {
  Spread();
  const auto other = pool_.Reserve(1, cancellation_);
  EXPECT_TRUE(other.ok());
  Finish();
  EXPECT_EQ(pool_.size(), 1);
}

TEST_F(RunnerTest, ASpareGivesWayWhenMemoryIsShort) {
  Spread();
  const size_t more_than_is_free = memory_.limit() - memory_.used() + 4 * kMiB;
  ASSERT_TRUE(memory_.TryTake(more_than_is_free));
  memory_.Release(more_than_is_free);
  Finish();
  EXPECT_EQ(pool_.size(), 1);
}

struct ScriptRun {
  Outcome outcome;
  size_t workers;
};

ScriptRun RunScript(const std::string& code, size_t threads, int records) {
  // Under a sanitizer a worker is large, and with the usual limit it would not be kept.
  Engine engine({.script_memory = 2 * kGiB}, threads);
  const Outcome outcome = RunOn(engine, "on_error: reject\nsteps:\n- foreach_js: |\n    " + code,
                                Repeat(kRecord + "\n", records));
  EXPECT_EQ(outcome.report.records_in(), records) << outcome.error();
  return {outcome, engine.scripts().size()};
}

TEST(SpreadScriptTest, ResultsLogsAndErrorsAreThoseOfOneWorker) {
  const std::string code =
      Slow("if (idx > 150) console.log(idx); if (idx % 7 == 0) throw idx; return {idx}");
  // On a busy machine, a short input can end before the second worker has started.
  for (const int records : {300, 1200, 4800}) {
    const ScriptRun spread = RunScript(code, 2, records);
    const ScriptRun alone = RunScript(code, 1, records);
    EXPECT_EQ(spread.outcome, alone.outcome);
    EXPECT_EQ(alone.workers, 1);
    if (spread.workers == 2) return;
  }
  FAIL() << "no second worker took part";
}

TEST(SpreadScriptTest, AScriptThatMayKeepStateHasOneWorker) {
  EXPECT_EQ(RunScript(Slow("n = idx; return {}"), 2, 300).workers, 1);
}

}  // namespace
}  // namespace sluice::script
