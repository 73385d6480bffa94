#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "steps/windows/source_clock.h"
#include "steps/windows/sources.h"

namespace sluice {

// A step's `max_ahead`, which may be empty.
Nanos CompileMaxAhead(const std::string& source, StepBuilder& builder);

// How far a step's event time has come. Each source has a clock, and the step's is the earliest of
// those that *hold it back*. It never goes back.
class Clock {
 public:
  // If `sources` is null, all records are of one. Otherwise it must outlive this.
  Clock(Nanos max_ahead, const Sources* sources);

  // kDawn at first.
  Nanos now() const { return now_; }
  // The source that held it back at the last checkpoint, or "".
  absl::string_view waits_for() const;

  // Comes after the record has been handled.
  void See(Nanos time) {
    if (sources_ != nullptr && turn_ != sources_->turn()) [[unlikely]]
      BeginTurn();
    if (!current_) return;
    SourceClock& own = of_sources_[*current_].clock;
    own.See(time);
    now_ = std::max(now_, std::min(own.now(), earliest_other_));
  }
  // Takes up which sources are idle, and moves all to at least `least`.
  void Checkpoint(std::optional<Nanos> least);

  // These follow a checkpoint. Sources go by their names, and a new one starts at the step's clock.
  void Save(StateWriter& state) const;
  void Restore(StateReader& state);

 private:
  // Why a source doesn't hold the step back.
  enum class Excuse : uint8_t {
    kNone,
    kIdle,     // Until it sends.
    kStopped,  // Until a record of it reaches the step, as none of its last did.
    // It is idle, but has only just sent, so more of it may well follow the next records of others.
    // It is excused only at checkpoints.
    kCaughtUp,
  };

  struct OfSource {
    SourceClock clock;
    Excuse excuse = Excuse::kNone;
    // Since the last checkpoint.
    bool has_reached = false;
  };

  bool HoldsBack(size_t source) const;
  void BeginTurn();
  Excuse ExcuseAtCheckpoint(size_t source) const;
  Nanos TimeIfNoneHoldsBack() const;
  absl::string_view NameOf(size_t source) const;

  const Nanos max_ahead_;
  const Sources* const sources_;
  Vector<OfSource> of_sources_;
  Nanos now_ = kDawn;
  std::optional<size_t> waits_for_;

  // These hold for one of the sources' turns.
  uint64_t turn_ = 0;
  std::optional<size_t> current_ = 0;
  Nanos earliest_other_ = kDusk;
};

}  // namespace sluice
