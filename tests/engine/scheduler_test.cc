// The scheduler, its lanes and their journals, with steps and an input made for the purpose.

#include "engine/exec/scheduler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <latch>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "engine/exec/journal.h"
#include "tests/store/fixture.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using Action = std::function<absl::Status(Record, Output&)>;

// A morsel's worth of input that is one empty record.
class OneRecord final : public Chunk {
 public:
  size_t bytes() const override { return kTargetBytes; }
  void Decode(const FieldSet& /*reads*/, const CodecTools& tools, Decoded& out) const override {
    out.records.push_back(Value::Object({}, tools.arena));
  }
};

// Its parts are records with their numbers, from 1, as positions.
class FakeOperator final : public Operator {
 public:
  FakeOperator(Action push, size_t parts) : push_(std::move(push)), parts_(parts) {}

  absl::Status Push(Record record, Output& out) override { return push_(record, out); }
  size_t parts() const override { return parts_; }
  absl::Status EmitPart(size_t part, Output& out) const override {
    return out.Emit({Value::Object({}, out.arena()), static_cast<int64_t>(part) + 1});
  }

 private:
  Action push_;
  size_t parts_;
};

class Recorder final : public Outlet {
 public:
  absl::Status Add(OutputId output, Record record, Evaluator& /*evaluator*/) override {
    positions.push_back(record.position);
    return Note(absl::StrCat("output ", static_cast<int>(output), " ", Excerpt(record.value)));
  }
  absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                      Evaluator& /*evaluator*/) override {
    return Note(absl::StrCat(step, " ", error.cause, " ", Excerpt(record.value)));
  }
  absl::Status RejectInput(const BadRecord& bad, int64_t position,
                           Evaluator& /*evaluator*/) override {
    return Note(absl::StrCat(bad.cause, " at ", position));
  }

  std::vector<int64_t> positions;
  std::vector<std::string> events;

 private:
  absl::Status Note(std::string event) {
    events.push_back(std::move(event));
    return absl::OkStatus();
  }
};

// 1 to `last`, each so many `times`.
std::vector<int64_t> UpTo(int64_t last, size_t times = 1) {
  std::vector<int64_t> numbers;
  for (int64_t number = 1; number <= last; ++number) numbers.insert(numbers.end(), times, number);
  return numbers;
}

// Emits more than a journal holds, several times over.
constexpr size_t kCopies = 20;
absl::Status FanOut(Record record, Output& out) {
  const std::string text(256 * kKiB, 'x');
  const Field field{Value::PlainText("s"), Value::PlainText(text)};
  for (size_t i = 0; i < kCopies; ++i)
    RETURN_IF_ERROR(out.Emit({Value::Object({&field, 1}, out.arena()), record.position}));
  return absl::OkStatus();
}

class SchedulerTest : public testing::Test {
 protected:
  void AddStep(Action push, StepTraits traits = {}, size_t parts = 0) {
    plan_.steps.push_back({.label = "fake", .traits = std::move(traits)});
    operators_.push_back(std::make_unique<FakeOperator>(std::move(push), parts));
  }

  // A step that holds the first record back until another lane has the second, so that morsels
  // surely end out of order.
  void AddOvertaking() {
    AddStep([this](Record record, Output& out) {
      if (record.position == 2) overtaken_.count_down();
      if (record.position == 1) overtaken_.wait();
      return out.Emit(record);
    });
  }

  LaneContext Context() const {
    return {plan_, plan_.steps, operators_, test_.limits, test_.cancellation, bindings_, 0};
  }

  absl::Status Run(size_t records) {
    scheduler_.emplace(Context(), test_.resources.parallel, recorder_, nullptr);
    Chunks chunks;
    while (chunks.size() < records) chunks.push_back(std::make_unique<OneRecord>());
    RETURN_IF_ERROR(scheduler_->Add(std::move(chunks), /*source=*/0));
    return RunQueued();
  }

  absl::Status RunQueued() {
    while (!scheduler_->empty()) RETURN_IF_ERROR(scheduler_->Advance());
    return absl::OkStatus();
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  TestResources test_;
  std::latch overtaken_{1};
  Plan plan_;
  Bindings bindings_;
  std::vector<std::unique_ptr<Operator>> operators_;
  Recorder recorder_;
  std::optional<Scheduler> scheduler_;
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

TEST_F(SchedulerTest, ResultsAreInOrderThoughMorselsEndOutOfOrder) {
  AddOvertaking();
  ASSERT_TRUE(Run(50).ok());
  EXPECT_EQ(recorder_.positions, UpTo(50));
  const Counts counts = scheduler_->TakeCounts();
  EXPECT_EQ(counts.records, 50);
  EXPECT_EQ(counts.steps[0].out, 50);
}

TEST_F(SchedulerTest, AnOrderedStepGetsEveryRecordInOrderThroughFullJournals) {
  AddOvertaking();
  AddStep(FanOut);
  std::vector<int64_t> seen;
  AddStep(
      [&](Record record, Output& /*out*/) {
        seen.push_back(record.position);
        return absl::OkStatus();
      },
      {.is_ordered = true});
  ASSERT_TRUE(Run(12).ok());
  EXPECT_EQ(seen, UpTo(12, kCopies));
  EXPECT_LT(test_.resources.budget.peak(), 12 * kCopies * 256 * kKiB / 2);
}

TEST_F(SchedulerTest, TheEarliestFailureWinsAndNothingAfterItLeaves) {
  AddOvertaking();
  AddStep([](Record record, Output& out) {
    return record.position <= 2 ? absl::DataLossError(absl::StrCat(record.position))
                                : out.Emit(record);
  });
  EXPECT_EQ(Run(50), absl::DataLossError("1"));
  EXPECT_THAT(recorder_.positions, ElementsAre());
}

TEST_F(SchedulerTest, AFailureFreesTheLanesThatWaitWithFullJournals) {
  AddStep([](Record record, Output& out) {
    return record.position == 5 ? absl::DataLossError("5") : FanOut(record, out);
  });
  EXPECT_EQ(Run(12), absl::DataLossError("5"));
  scheduler_.reset();
  EXPECT_EQ(recorder_.positions, UpTo(4, kCopies));
}

TEST_F(SchedulerTest, TheNextStageRunsGatheredPartsOnSeveralLanes) {
  std::atomic<int> gathered = 0;
  AddStep(
      [&](Record /*record*/, Output& /*out*/) {
        ++gathered;
        return absl::OkStatus();
      },
      {.gathers = true}, 30);
  AddOvertaking();
  ASSERT_TRUE(Run(20).ok());
  EXPECT_EQ(gathered, 20);
  scheduler_->AddPartsOf(0);
  ASSERT_TRUE(RunQueued().ok());
  EXPECT_EQ(recorder_.positions, UpTo(30));
}

TEST_F(SchedulerTest, AJournalReplaysEveryKindOfEventAfterItsValuesAreGone) {
  Lane writer(Context(), 1);
  Lane reader(Context(), 0);
  reader.BeginMorsel(1, {&recorder_, 0, 0});
  Journal journal(writer, /*stops_at_errors=*/false, [] { return absl::InternalError("full"); });
  const std::string step = "2:map";
  for (const int round : {1, 2}) {
    {
      Evaluator& evaluator = writer.evaluator();
      const Arena::Scope scope(evaluator.arena());
      const std::string json = absl::StrCat(R"({"a": [)", round, "]}");
      const Record record{evaluator.parser().Parse(json, evaluator.arena()), 1};
      EXPECT_TRUE(journal.Add(OutputId::kNone, record, evaluator).ok());
      EXPECT_TRUE(journal.RejectInput({.cause = "no JSON"}, 2, evaluator).ok());
      EXPECT_TRUE(journal.Reject(step, record, {"failed"}, evaluator).ok());
      EXPECT_TRUE(journal.Add(static_cast<OutputId>(1), record, evaluator).ok());
    }
    ASSERT_TRUE(journal.Replay(reader, 0, FieldSet::Empty()).ok());
    const std::string json = absl::StrCat(R"({"a":[)", round, "]}");
    EXPECT_THAT(std::exchange(recorder_.events, {}),
                ElementsAre("output 0 " + json, "no JSON at 2", "2:map failed " + json,
                            "output 1 " + json));
  }
}

}  // namespace
}  // namespace sluice
