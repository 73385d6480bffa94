#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "base/allocator.h"
#include "base/buffer.h"
#include "engine/exec/lane.h"
#include "engine/output/outlet.h"

namespace sluice {

// Keeps what left the first steps of a stage in one lane, so that another can take it through the
// rest in order.
class Journal final : public Outlet {
 public:
  // `lane` writes it. `hand_over` is called when it is full, and returns once it has been replayed.
  Journal(const Lane& lane, bool stops_at_errors, std::function<absl::Status()> hand_over)
      : lane_(lane), stops_at_errors_(stops_at_errors), hand_over_(std::move(hand_over)) {}

  absl::Status Add(OutputId output, Record record, Evaluator& evaluator) override;
  absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                      Evaluator& evaluator) override;
  absl::Status RejectInput(const BadRecord& bad, int64_t position, Evaluator& evaluator) override;

  // Has `lane` go on at `step`, which `reads` so much, and empties this. The morsel's decoded
  // records must still be alive.
  absl::Status Replay(Lane& lane, size_t step, const FieldSet& reads);

 private:
  struct Event {
    // Its value is missing if that is the next one in `bytes_`, and an error for a bad record.
    Record record;
    OutputId output = OutputId::kNone;
    // For a reject: the step's label. Its error follows in `bytes_`.
    const std::string* rejected_by = nullptr;
  };

  Record Keep(Record record);
  absl::Status HandOverIfFull();
  void Prefetch(size_t first, Lane& lane, size_t step) const;

  const Lane& lane_;
  const bool stops_at_errors_;
  const std::function<absl::Status()> hand_over_;
  Vector<Event> events_;
  Buffer bytes_;
  Vector<BadRecord> bad_records_;
};

}  // namespace sluice
