#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "steps/windows/event_time.h"
#include "store/group_cache.h"

namespace sluice {

// Where each key's sessions start and end. It must be made and used under its budget's scope.
class Sessions {
 public:
  // Cells are aligned for words only.
  struct [[gnu::packed]] Session {
    Nanos start;
    Nanos end;
    // No other has it.
    uint64_t id;
  };

  Sessions(Nanos gap, const Resources& resources);

  // Says that the sessions which end at `time` or before are closed, and their groups are gone.
  void Close(Nanos time) { closed_until_ = time; }

  // Opens, extends or joins sessions for a record, and returns its own. Nothing if it is late.
  absl::StatusOr<std::optional<Session>> Add(absl::string_view key, Nanos time);
  // The open one that once had that end.
  absl::StatusOr<std::optional<Session>> Find(absl::string_view key, Nanos end);

  absl::Status Save(StateWriter& state);
  // Follows Close().
  absl::Status Restore(StateReader& state);

 private:
  // A group's cell has its key's sessions in order. The last closed one is kept for as long as a
  // record in it could pass for the start of a new one.
  static std::span<const Session> SessionsOf(Group group);
  static void Replace(Group group, size_t begin, size_t end, std::span<const Session> others);
  bool IsForgotten(Group group) const;
  absl::StatusOr<Group> GroupOf(absl::string_view key);
  void ForgetClosed(Group group) const;

  const Nanos gap_;
  Nanos closed_until_ = kDawn;
  uint64_t last_id_ = 0;
  GroupCache keys_;
};

}  // namespace sluice
