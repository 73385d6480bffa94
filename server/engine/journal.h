#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "engine/lane.h"
#include "record/arena.h"
#include "record/chunk.h"

namespace sluice {

// What came of a chunk on a helper thread, up to the first sequential step, kept until it is that
// chunk's turn.
class Journal final : private Outlet {
 public:
  // Runs `chunk`, which must outlive the use of this. False if it gave too much to keep, as a join
  // may; the chunk must then be run again, straight into its outlet.
  bool Record(const Chunk& chunk, Lane& lane, bool stops_at_errors);

  // Sends everything to `outlet` as if `lane` had run the chunk.
  absl::Status Replay(Lane& lane, Outlet& outlet) const;

 private:
  struct Event {
    enum class Type : uint8_t { kResult, kNamed, kHeld, kRejected, kBadRecord };

    Type type;
    uint16_t step;
    uint32_t number;  // Of the output, or in `bad_records_`.
    Entry entry;
  };

  absl::Status OnResult(Row row) override;
  absl::Status OnResultJson(absl::string_view json, int64_t position) override;
  absl::Status OnNamed(size_t step, OutputId output, Row row) override;
  absl::Status OnHeld(size_t step, const Entry& entry) override;
  absl::Status OnRejected(size_t step, Row row, absl::string_view cause) override;
  absl::Status OnBadRecord(const BadRecord& bad, int64_t position) override;

  absl::Status Add(Event::Type type, size_t step, uint32_t number, const Entry& entry);
  // Copies `text`, unless it lies in the chunk.
  absl::string_view Keep(absl::string_view text);
  absl::string_view Keep(Value record);
  absl::Status Send(const Event& event, int64_t position, Lane& lane, Outlet& outlet) const;

  absl::string_view chunk_text_;
  bool stops_at_errors_ = false;
  Arena arena_;
  std::vector<Event> events_;
  std::vector<BadRecord> bad_records_;
  Counts counts_;
  absl::Status end_;
  bool overflowed_ = false;
};

}  // namespace sluice
