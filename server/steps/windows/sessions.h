#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "steps/windows/event_time.h"
#include "store/groups/group_cache.h"

namespace sluice {

// Where each key's open sessions start and end. A key also has a *floor*: an earlier record might
// belong to a session that has closed, so it is late.
//
// It must be made and used under its budget's scope.
class Sessions {
 public:
  struct Session {
    Nanos start;
    Nanos end;
    // No other has it, and it is not 0.
    uint64_t id;
  };

  Sessions(Nanos gap, const Resources& resources);

  // Opens, extends or joins sessions for a record, and returns its own. Nothing if it is late.
  absl::StatusOr<std::optional<Session>> Add(absl::string_view key, Nanos time);
  // The open one that once had that end.
  absl::StatusOr<std::optional<Session>> Find(absl::string_view key, Nanos end);
  // Closes the key's first one, and returns its start.
  absl::StatusOr<Nanos> CloseFirst(absl::string_view key);
  // Says that all which end at `time` or before have been closed.
  void set_closed_until(Nanos time) { closed_until_ = time; }

  // No session that is open, or yet to come, starts before this.
  absl::StatusOr<Nanos> EarliestStart();

  absl::Status Save(StateWriter& state);
  // Follows set_closed_until().
  absl::Status Restore(StateReader& state);

 private:
  class OfKey;
  using ByEnd = absl::btree_map<Nanos, Session, std::less<>,
                                ChargedAllocator<std::pair<const Nanos, Session>>>;

  absl::StatusOr<OfKey> Open(absl::string_view key);
  // That of a key without open sessions. Of those that closed before it, nothing need be known.
  Nanos common_floor() const { return closed_until_ - gap_; }

  const Nanos gap_;
  // `crowded_` can't spill. If it counted toward --call-memory, all that can would do so in vain.
  const Budget crowded_budget_;
  Nanos closed_until_ = kDawn;
  uint64_t last_id_ = 0;
  GroupCache keys_;
  // For the keys that have too many for a cell, as when a file has its newest records first.
  absl::flat_hash_map<std::string, ByEnd> crowded_;
};

}  // namespace sluice
