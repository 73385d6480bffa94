#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "codec/batch.h"
#include "engine/exec/counts.h"
#include "engine/output/outlet.h"
#include "engine/output/results.h"
#include "engine/plan/plan.h"
#include "sluice/v1/call.pb.h"
#include "store/record_store.h"

namespace sluice {

// A call's part in a data set that is spread over many: see v1::Shard. It wraps the call's input
// and output. The engine numbers the call's records from 1 as ever, and this translates. Used by
// one thread.
//
// A result's order is that of the input that it came from, followed by a serial number. What a step
// emits after its last input comes after all that, so its order starts with the step's number.
class Shard final : public Outlet {
 public:
  static absl::Status Validate(const v1::Shard& settings, const Plan& plan);

  // The first two must be valid, and outlive it.
  Shard(const v1::Shard& settings, const Plan& plan, const Resources& resources);

  const v1::Shard& settings() const { return settings_; }
  std::span<const PlannedStep> steps() const { return steps_; }

  // Notes where the records of a batch stand, before the engine gets them.
  absl::Status TakePlaces(const Batch& batch);

  // From now on it passes records to `results`, whose sender must call GivePlaces().
  void Wrap(Results& results) { results_ = &results; }
  void GivePlaces(Batch& batch, uint64_t records);

  // Comes after the tables are derived, and drops what another shard reports of them.
  void EndTables(v1::Report& report, Findings& findings);
  // Comes once the first step has had all its input.
  void EndInput() { phase_ = Phase::kFinishing; }

  // Has a step that takes partial totals count the records in them as its input.
  void CountPartials(Counts& counts) const;
  // Leaves the input of a step with partial totals to the shards that give them, and its results to
  // those that take them, so that the reports add up.
  void SplitLedger(v1::Report& report) const;

  // These put in the positions in the whole data set.
  absl::Status TranslatePosition(const absl::Status& failure) const;
  void TranslatePositions(v1::Report& report) const;

  absl::Status Add(OutputId output, Record record, Evaluator& evaluator) override;
  absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                      Evaluator& evaluator) override;
  absl::Status RejectInput(const BadRecord& bad, int64_t position, Evaluator& evaluator) override;

 private:
  enum class Phase : uint8_t { kTables, kStreaming, kFinishing };

  // Those of the main input, or of the first step's table.
  struct InputPlaces {
    explicit InputPlaces(const Resources& resources) : orders(resources) {}

    Vector<int64_t> positions;
    RecordStore orders;
  };
  // That of a result.
  struct Place {
    int64_t position;
    std::string order;
    std::string key;
  };

  // While tables are read, only one shard gives results.
  bool is_muted() const { return phase_ == Phase::kTables && !settings_.reports_tables(); }
  bool sets_aside() const { return results_->writer().settings().rejects != OutputId::kNone; }
  int64_t Position(int64_t position) const;
  // Whether other shards may have records between its own, which it tells by their positions.
  bool has_stretches() const;
  // Comes before the result is written.
  absl::Status AddPlace(OutputId output, int64_t position, absl::string_view key,
                        Evaluator& evaluator);
  // Appends the order of the input or the table's row at `position`, if it has one.
  absl::Status AppendOrderOf(int64_t position, Arena& arena, std::string& order) const;
  // Appends nothing if the record may go to any shard.
  absl::Status AppendNextKey(Record record, Evaluator& evaluator, Buffer& key) const;

  const v1::Shard& settings_;
  const Plan& plan_;
  const std::vector<PlannedStep> steps_;
  Results* results_ = nullptr;
  InputPlaces input_;
  InputPlaces table_;
  // If it gives partial totals: the records that don't follow the one before in the data set.
  Vector<int64_t> stretch_starts_;
  bool has_orders_ = false;
  Phase phase_ = Phase::kTables;
  int64_t furthest_ = 0;
  uint64_t serial_ = 0;
  // Those that are not sent yet, by OutputId.
  std::vector<std::deque<Place>> places_;
  size_t place_bytes_ = 0;
  // How many of the report's are about tables.
  int table_warnings_ = 0;
  int table_logs_ = 0;
};

}  // namespace sluice
