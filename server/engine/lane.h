#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "base/cancellation.h"
#include "base/warnings.h"
#include "engine/plan.h"
#include "engine/stopwatch.h"
#include "record/chunk.h"
#include "steps/step.h"

namespace sluice {

// What one step did to some records.
struct StepCounts {
  uint64_t in = 0;
  uint64_t out = 0;
  std::array<uint64_t, static_cast<size_t>(Fate::kRejected) + 1> fates{};
  Stopwatch::Clock::duration time{};
  Warnings warnings;
  std::vector<std::string> trace;
};

// What a lane did to some records.
struct Counts {
  // Adds the counts for the records that came next.
  void Merge(const Counts& later, size_t max_trace);

  int64_t records = 0;
  std::vector<StepCounts> steps;
  Observations observations;
};

// Takes what leaves a lane. Steps are numbered from 0, and views are valid during the call.
class Outlet {
 public:
  virtual ~Outlet() = default;

  virtual absl::Status OnResult(Row row) = 0;
  virtual absl::Status OnResultJson(absl::string_view json, int64_t position) = 0;
  virtual absl::Status OnNamed(size_t step, OutputId output, Row row) = 0;
  virtual absl::Status OnHeld(size_t step, const Entry& entry) = 0;
  virtual absl::Status OnRejected(size_t step, Row row, absl::string_view cause) = 0;
  virtual absl::Status OnBadRecord(const BadRecord& bad, int64_t position) = 0;
  virtual void OnStandAt(int64_t /*position*/) {}
};

// The steps of one data set, and what they run with.
struct Course {
  const Plan& plan;
  std::span<const PlannedStep> planned;
  std::span<const std::unique_ptr<Step>> steps;
  const Limits& limits;
  const Cancellation& cancellation;
  std::span<const Value> params;
  // How many of each step's results to keep.
  size_t trace;
};

// One thread's way through the steps. It takes each record as far as it goes before the next.
//
// A failure that it returns has its step's label and its position in its Problem, but not yet in
// its message, because on a helper thread positions count from the start of the chunk.
class Lane {
 public:
  explicit Lane(const Course& course);
  ~Lane();

  Evaluator& evaluator() { return evaluator_; }
  void set_outlet(Outlet& outlet) { outlet_ = &outlet; }

  // Returns the counts, and starts them afresh.
  Counts TakeCounts();
  // For records that another lane took through the first steps.
  void AddCounts(const Counts& later);
  int64_t records() const { return counts_.records; }

  // These take the next records of the input.
  absl::Status Run(const Chunk& chunk);
  absl::Status RunJson(absl::string_view json);

  // These call the step's method of the same name.
  absl::Status Start(size_t step);
  absl::Status Gather(size_t step, const Entry& entry);
  void Foresee(size_t step, absl::string_view key) const { course_.steps[step]->Foresee(key); }
  absl::Status CatchUp(size_t step);
  absl::Status Finish(size_t step);

 private:
  class Link;
  class Visitor;

  absl::Status Enter(size_t step, Row row);
  absl::Status EnterJson(size_t step, absl::string_view json, int64_t position);
  // Runs `work` on the step's account, and puts the step's name to its failure.
  template <typename Work>
  absl::Status As(size_t step, int64_t position, Work work);
  template <typename Work>
  absl::Status Untimed(Work work);

  Course course_;
  Evaluator evaluator_;
  JsonParser parser_;
  std::vector<Link> links_;
  Outlet* outlet_ = nullptr;
  Counts counts_;
  Stopwatch stopwatch_;
};

}  // namespace sluice
