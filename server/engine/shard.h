#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/plan.h"
#include "sluice/v1/call.pb.h"
#include "store/record_store.h"

namespace sluice {

// A call's part in a data set that is spread over many: see v1::Shard. The engine numbers the
// call's records from 1 as ever, and this translates at its edge. Used by one thread.
//
// A result's order is that of the input that it came from, followed by a serial number. What a step
// emits after its last input comes after all that, so its order starts with the step's number.
class Shard {
 public:
  enum class Phase : uint8_t { kTables, kStreaming, kFinishing };

  static absl::Status Validate(const v1::Shard& settings, const Plan& plan);

  // The first two must be valid, and outlive it.
  Shard(const v1::Shard& settings, const Plan& plan, const Resources& resources);

  const v1::Shard& settings() const { return settings_; }
  std::span<const PlannedStep> steps() const;

  // Notes where the records of a batch stand, before the engine gets them.
  absl::Status TakePlaces(const v1::Batch& batch);

  // Whether results are dropped: while tables are read, only one shard gives them.
  bool is_muted() const { return phase_ == Phase::kTables && !settings_.reports_tables(); }
  // Ends that phase, and drops what another shard reports.
  void EndTables(v1::Report& report, Findings& findings);
  void set_phase(Phase phase) { phase_ = phase; }
  // As in Output.
  void StandAt(int64_t position) { stands_at_ = position; }

  // The position in the whole data set, for one in this call.
  int64_t Position(int64_t position) const;
  void TranslatePositions(v1::Report& report) const;

  // These are for the next result, and valid until the next call.
  absl::StatusOr<absl::string_view> NextOrder(int64_t position);
  bool gives_keys() const { return !next_key().empty(); }
  absl::StatusOr<absl::string_view> NextKey(Row row, Evaluator& evaluator);

 private:
  // Those of the main input, or of the first step's table.
  struct Places {
    explicit Places(const Resources& resources) : charge(resources.budget), orders(resources) {}

    Charge charge;
    std::vector<int64_t> positions;
    RecordStore orders;
  };

  std::span<const StepTraits::KeyPart> next_key() const;
  // Appends the order of the input or the table's row at `position`, if it has one.
  absl::Status AppendOrderOf(int64_t position);

  const v1::Shard& settings_;
  const Plan& plan_;
  Budget& budget_;
  Places input_;
  Places table_;
  Phase phase_ = Phase::kTables;
  int64_t stands_at_ = 0;
  int64_t furthest_ = 0;
  uint64_t results_ = 0;
  // How many of the report's are about tables.
  int table_warnings_ = 0;
  int table_logs_ = 0;
  Arena arena_;
  std::string order_;
  std::string key_;
};

}  // namespace sluice
