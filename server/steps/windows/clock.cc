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

absl::string_view Clock::waits_for() const {
  const std::optional<size_t> earliest = FindEarliest();
  return earliest ? NameOf(*earliest) : "";
}

bool Clock::HoldsBack(size_t source) const {
  const OfSource& own = of_sources_[source];
  return sources_ == nullptr || own.has_reached || own.excuse == Excuse::kNone ||
         (own.excuse == Excuse::kIdle && sources_->has_sent(source));
}

std::optional<size_t> Clock::FindEarliest(std::optional<size_t> except) const {
  std::optional<size_t> earliest;
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    if (source == except || !HoldsBack(source)) continue;
    if (!earliest || of_sources_[source].clock.now() < of_sources_[*earliest].clock.now())
      earliest = source;
  }
  return earliest;
}

void Clock::BeginTurn() {
  turn_ = sources_->turn();
  current_ = sources_->current();
  if (!current_) return;
  of_sources_[*current_].has_reached = true;
  const std::optional<size_t> other = FindEarliest(current_);
  earliest_other_ = other ? of_sources_[*other].clock.now() : kDusk;
}

void Clock::Checkpoint(std::optional<Nanos> least) {
  Nanos earliest = kDusk;
  Nanos latest = kDawn;
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    OfSource& own = of_sources_[source];
    if (least) own.clock.Advance(*least);
    if (sources_ != nullptr) {
      const bool has_reached = std::exchange(own.has_reached, false);
      if (sources_->has_sent(source)) own.excuse = has_reached ? Excuse::kNone : Excuse::kStopped;
      if (sources_->is_marked_idle(source)) own.excuse = Excuse::kIdle;
    }
    if (own.excuse == Excuse::kNone) earliest = std::min(earliest, own.clock.now());
    latest = std::max(latest, own.clock.now());
  }
  now_ = std::max(now_, std::min(earliest, latest));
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
    restore(name, static_cast<Excuse>(state.ReadNumber(static_cast<uint64_t>(Excuse::kStopped))));
  }
  for (size_t source = 0; source < of_sources_.size(); ++source) {
    if (!is_known[source]) of_sources_[source].clock.Advance(now_);
  }
}

}  // namespace sluice
