#include "steps/windows/clock.h"

#include <utility>

namespace sluice {

Nanos CompileMaxAhead(const std::string& source, StepBuilder& builder) {
  constexpr Nanos kDefault = Nanos{300} * kNanosInSecond;
  return source.empty()
             ? kDefault
             : Duration::Compile(source, "max_ahead", Duration::Use::kLength, builder).nanos;
}

Clock::Clock(Nanos max_ahead, const Sources* sources)
    : max_ahead_(max_ahead),
      sources_(sources),
      of_sources_(sources == nullptr ? 1 : sources->size(), {SourceClock(max_ahead)}) {}

absl::string_view Clock::NameOf(size_t source) const {
  return sources_ == nullptr ? absl::string_view() : sources_->name(source);
}

absl::string_view Clock::waits_for() const { return waits_for_ ? NameOf(*waits_for_) : ""; }

bool Clock::HoldsBack(size_t source) const {
  const OfSource& own = of_sources_[source];
  return own.has_reached || own.excuse == Excuse::kNone || own.excuse == Excuse::kCaughtUp ||
         (own.excuse == Excuse::kIdle && sources_->has_sent(source));
}

void Clock::BeginTurn() {
  turn_ = sources_->turn();
  current_ = sources_->current();
  if (!current_) return;
  of_sources_[*current_].has_reached = true;
  earliest_other_ = kDusk;
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    if (source != current_ && HoldsBack(source))
      earliest_other_ = std::min(earliest_other_, of_sources_[source].clock.now());
  }
}

Clock::Excuse Clock::ExcuseAtCheckpoint(size_t source) const {
  if (sources_ == nullptr) return Excuse::kNone;
  const OfSource& own = of_sources_[source];
  const bool is_idle = sources_->is_marked_idle(source);
  if (!sources_->has_sent(source))
    return is_idle || own.excuse == Excuse::kCaughtUp ? Excuse::kIdle : own.excuse;
  const bool has_stopped =
      !own.has_reached && (own.excuse == Excuse::kStopped || !sources_->had_mishap(source));
  if (has_stopped) return Excuse::kStopped;
  return is_idle ? Excuse::kCaughtUp : Excuse::kNone;
}

// The latest of the sources' clocks, but not one that is far ahead of those that have just sent.
Nanos Clock::TimeIfNoneHoldsBack() const {
  Nanos earliest = kDusk;
  for (const OfSource& own : of_sources_) {
    const bool counts =
        own.excuse == Excuse::kCaughtUp || (now_ == kDawn && own.clock.now() > kDawn);
    if (counts) earliest = std::min(earliest, own.clock.now());
  }
  const Nanos reach = (earliest == kDusk ? now_ : std::max(earliest, now_)) + max_ahead_;
  Nanos latest = kDawn;
  for (const OfSource& own : of_sources_) {
    if (own.clock.now() <= reach) latest = std::max(latest, own.clock.now());
  }
  return latest;
}

void Clock::Checkpoint(std::optional<Nanos> least) {
  waits_for_.reset();
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    OfSource& own = of_sources_[source];
    if (least) own.clock.Advance(*least);
    own.excuse = ExcuseAtCheckpoint(source);
    own.has_reached = false;
    if (own.excuse == Excuse::kNone &&
        (!waits_for_ || own.clock.now() < of_sources_[*waits_for_].clock.now()))
      waits_for_ = source;
  }
  now_ = std::max(now_, least.value_or(kDawn));
  now_ = std::max(now_, waits_for_ ? of_sources_[*waits_for_].clock.now() : TimeIfNoneHoldsBack());
}

void Clock::Save(StateWriter& state) const {
  SaveClockTime(now_, state);
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    state.BeginItem();
    state.WriteBytes(NameOf(source));
    state.WriteNumber(static_cast<uint64_t>(of_sources_[source].excuse));
    of_sources_[source].clock.Save(state);
  }
  state.EndList();
}

void Clock::Restore(StateReader& state) {
  Vector<bool> is_known(of_sources_.size());
  const auto restore = [&](absl::string_view name, Excuse excuse) {
    SourceClock clock(max_ahead_);
    clock.Restore(state);
    const Nanos time = clock.now();
    std::optional<size_t> source = sources_ == nullptr ? std::nullopt : sources_->Find(name);
    if (sources_ == nullptr && name.empty()) source = 0;
    if (source) {
      of_sources_[*source] = {std::move(clock), sources_ == nullptr ? Excuse::kNone : excuse};
      is_known[*source] = true;
    }
    return time;
  };
  now_ = state.version() == 1 ? restore("", Excuse::kNone) : RestoreClockTime(state);
  while (state.version() > 1 && state.NextItem()) {
    const Arena::Scope scope(state.arena());
    const absl::string_view name = state.ReadBytes();
    restore(name, static_cast<Excuse>(state.ReadNumber(static_cast<uint64_t>(Excuse::kCaughtUp))));
  }
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    if (!is_known[source]) of_sources_[source].clock.Advance(now_);
  }
}

}  // namespace sluice
