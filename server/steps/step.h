// What a step is. Each has a file in this folder, with one factory, which step_table.cc names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/value.h"
#include "store/entry.h"
#include "store/resources.h"
#include "store/table.h"

namespace sluice {

namespace script {
class Pool;
}

// A record on its way through the steps. It lives until the call that was given it returns.
struct Row {
  Value record;
  // Its place in the input, from 1. Negative for a table's row that stands alone, 0 for neither.
  int64_t position;
};

// What became of a step's input. Each one must be counted once; the engine checks that.
enum class Fate : uint8_t { kUsed, kFiltered, kUnmatched, kDuplicate, kRejected };

// A named output, as StepBuilder::NamedOutput() gave it.
enum class OutputId : uint32_t { kNone };

// Where a step's results go. Each call takes them all the way through the later steps. A step
// returns any status that is not OK at once.
class Output {
 public:
  virtual ~Output() = default;

  Evaluator& evaluator() const { return evaluator_; }
  Arena& arena() const { return evaluator_.arena(); }

  virtual absl::Status Emit(Row row) = 0;
  // The same for a record that is at hand as compact JSON. It is parsed only if that is needed.
  virtual absl::Status EmitJson(absl::string_view json, int64_t position) = 0;
  // Does nothing for OutputId::kNone.
  virtual absl::Status EmitTo(OutputId output, Row row) = 0;

  // Says that the next results come in the order of the input at `position`, if that is not their
  // own position.
  virtual void StandAt(int64_t position) = 0;

  // Passes `entry` to the step's Gather().
  virtual absl::Status Hold(const Entry& entry) = 0;
  // Empty strings to build an entry in.
  std::string& NewKey() { return Cleared(key_); }
  std::string& NewNote() { return Cleared(note_); }

  // Reports the evaluator's failure on `row`, and counts it, or the `inputs` that it stands for.
  absl::Status Reject(Row row) { return RejectAll(row, 1); }
  virtual absl::Status RejectAll(Row row, uint64_t inputs) = 0;

  void Count(Fate fate, uint64_t inputs = 1) { fates_[static_cast<size_t>(fate)] += inputs; }

  // Emits `result` in place of `row` and counts that, unless it has failed.
  absl::Status Replace(Row row, Value result) {
    if (result.failed()) return Reject(row);
    Count(Fate::kUsed);
    return Emit({result, row.position});
  }

  // `summary` must tell nothing of a record: equal ones are counted together, and clients log it.
  virtual void Warn(const std::string& summary, int64_t position,
                    const std::string& detail = "") = 0;

 protected:
  using Fates = std::array<uint64_t, static_cast<size_t>(Fate::kRejected) + 1>;

  explicit Output(Evaluator& evaluator) : evaluator_(evaluator) {}

  Fates& fates() { return fates_; }

 private:
  static std::string& Cleared(std::string& text) {
    text.clear();
    return text;
  }

  Evaluator& evaluator_;
  Fates fates_{};
  std::string key_;
  std::string note_;
};

// A step at work on one data set.
//
// Push() does what needs no other record, and runs on many threads. A step that StepBuilder was
// told is sequential only holds or rejects there, and does the rest in Gather(), on one thread.
class Step {
 public:
  virtual ~Step() = default;

  // Before any record.
  virtual absl::Status Start(Output& /*out*/) { return absl::OkStatus(); }
  virtual absl::Status Push(Row row, Output& out) const = 0;
  // Gets what Push() held, in the order of the input.
  virtual absl::Status Gather(const Entry& /*entry*/, Output& /*out*/) { return absl::OkStatus(); }
  // A hint that Gather() will soon get this key, so that the step can prefetch what it keeps for
  // it.
  virtual void Foresee(absl::string_view /*key*/) {}
  // Emits what it put off only to work in bulk.
  virtual absl::Status CatchUp(Output& /*out*/) { return absl::OkStatus(); }
  // After the last record.
  virtual absl::Status Finish(Output& /*out*/) { return absl::OkStatus(); }
};

using Tables = std::map<std::string, std::shared_ptr<const Table>, std::less<>>;

// What a step puts in the report when it finishes, besides its ledger.
struct Findings {
  static constexpr size_t kMaxLogs = 100;

  struct Log {
    int64_t position;
    std::string text;
  };

  std::vector<Log> logs;
  // Names and JSON.
  std::vector<std::pair<std::string, std::string>> totals;
};

// What a step may use while it lives.
struct StepContext {
  Resources resources;
  // Has each that StepBuilder::Table() was given.
  const Tables& tables;
  Findings& findings;
  script::Pool& scripts;
  // How much of its input goes to earlier shards, if its scope is kCounted.
  uint64_t records_before;
};

// A compiled step. Immutable, so calls share it.
class StepPlan {
 public:
  virtual ~StepPlan() = default;

  virtual std::unique_ptr<Step> NewStep(const StepContext& context) const = 0;
};

// The plan whose steps are `Run(settings)`, or `Run(settings, context)` if there is such a thing.
template <typename Run, typename Settings>
std::unique_ptr<StepPlan> PlanOf(Settings settings) {
  class Plan final : public StepPlan {
   public:
    explicit Plan(Settings settings) : settings_(std::move(settings)) {}

    std::unique_ptr<Step> NewStep(const StepContext& context) const override {
      if constexpr (std::is_constructible_v<Run, const Settings&, const StepContext&>) {
        return std::make_unique<Run>(settings_, context);
      } else {
        return std::make_unique<Run>(settings_);
      }
    }

   private:
    Settings settings_;
  };
  return std::make_unique<Plan>(std::move(settings));
}

}  // namespace sluice
