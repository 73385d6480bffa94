// The `totals` of `aggregate` and `tally`.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "base/prefetch.h"
#include "record/decimal.h"
#include "record/numeric_text.h"
#include "steps/step_builder.h"
#include "steps/support/group_keys.h"

namespace sluice {

// Immutable.
class Totals {
 public:
  // What null and missing do to `sum` and `avg`.
  enum class Gaps : uint8_t { kFail, kSkip, kWarn };

  // The results will already have `keys`.
  Totals(const NamedExpressions& totals, std::vector<Path> keys, Gaps gaps, StepBuilder& builder);

  // Whether what a group needs to remember grows with its size.
  bool grows() const;

  // Appends to `note` what the record adds to each call. False if the evaluator failed.
  bool Digest(Row row, Output& out, std::string& note) const;

 private:
  friend class Accumulators;

  bool DigestTerm(const TotalCall& call, Value value, Row row, Output& out) const;

  std::vector<TotalCall> calls_;
  std::vector<std::pair<Path, ExprPtr>> fields_;
  Gaps gaps_;
};

// The running totals of any number of groups.
//
// A fault that depends on other records, such as an overflow, shows only in Result(). So it comes
// at the same moment whether or not the group waited on disk.
class Accumulators {
 public:
  Accumulators(const Totals& totals, const Resources& resources);
  ~Accumulators();

  // The memory that it takes.
  size_t bytes() const;

  // Adds an empty group. They are numbered from 0.
  void AddGroup();
  void Clear();

  // Prefetches the group's totals.
  void Foresee(size_t group) const {
    const size_t calls = totals_.calls_.size();
    for (const State& state : std::span(states_).subspan(group * calls, calls)) {
      Prefetch(&state.count);
      Prefetch(&state.memory);
    }
  }

  // Adds what Totals::Digest() wrote.
  absl::Status Add(size_t group, absl::string_view note, Evaluator& evaluator);

  // `keys` with the group's totals written into it. Call it once for a group.
  Value Result(size_t group, Value keys, Evaluator& evaluator);

  // Call it once, after the last input.
  void WarnOfNumericText(Output& out) const;

 private:
  struct Memory;
  struct State {
    uint64_t count = 0;
    Decimal sum;
    std::unique_ptr<Memory> memory;
  };

  absl::Status Remember(const TotalCall& call, absl::string_view term, State& state,
                        Evaluator& evaluator);
  static Value ResultOf(const TotalCall& call, State& state, Evaluator& evaluator);

  const Totals& totals_;
  Resources resources_;
  std::vector<NumericTextWatch> watches_;  // By call.
  std::vector<State> states_;
  size_t remembered_bytes_ = 0;
};

}  // namespace sluice
