#include "steps/windows/sessions.h"

#include <algorithm>

#include "base/status_macros.h"
#include "steps/windows/source_clock.h"

namespace sluice {

// A key's floor and its sessions. Its group's size is the number of those, which lie in order in
// its cell, or else in `crowded_`.
class Sessions::OfKey {
 public:
  struct [[gnu::packed]] State {
    // From kDawn, which a new group thus has.
    Nanos floor;
  };

  auto InCell() const { return ArrayIn<Session>(group_.cell(0)); }

  OfKey(Sessions& owner, Group group) : owner_(owner), group_(group) {
    if (!empty() && InCell().empty()) by_end_ = &owner.crowded_.at(GroupCache::KeyOf(group));
  }

  bool empty() const { return group_.size() == 0; }
  Nanos floor() const { return group_.state<State>().floor + kDawn; }
  void set_floor(Nanos floor) { group_.state<State>().floor = floor - kDawn; }

  std::optional<Session> FirstEndingAfter(Nanos time) const {
    if (by_end_ != nullptr) {
      const auto found = by_end_->upper_bound(time);
      return found == by_end_->end() ? std::nullopt : std::optional(found->second);
    }
    const size_t index = CountEndingBy(time);
    return index == group_.size() ? std::nullopt : std::optional(InCell()[index]);
  }

  void Insert(const Session& session) {
    // A key on disk comes back, with all its cell, for each record.
    constexpr size_t kMostInCell = 16;
    if (by_end_ == nullptr && group_.size() == kMostInCell) {
      const Budget::Scope scope(owner_.crowded_budget_);
      by_end_ = &owner_.crowded_[GroupCache::KeyOf(group_)];
      for (const Session& other : InCell()) by_end_->emplace(other.end, other);
      group_.SetCell(0, "");
    }
    ++group_.size();
    if (by_end_ != nullptr) {
      const Budget::Scope scope(owner_.crowded_budget_);
      by_end_->emplace(session.end, session);
      return;
    }
    const size_t place = CountEndingBy(session.end) * sizeof session;
    group_.SpliceCell(0, place, place, BytesOf(session));
  }

  void Erase(const Session& session) {
    --group_.size();
    if (by_end_ == nullptr) {
      const size_t end = CountEndingBy(session.end) * sizeof session;
      return group_.SpliceCell(0, end - sizeof session, end, "");
    }
    by_end_->erase(session.end);
    if (!empty()) return;
    owner_.crowded_.erase(GroupCache::KeyOf(group_));
    by_end_ = nullptr;
  }

 private:
  size_t CountEndingBy(Nanos time) const {
    const auto all = InCell();
    return std::ranges::upper_bound(all, time, {}, [](Session session) { return session.end; }) -
           all.begin();
  }

  Sessions& owner_;
  Group group_;
  ByEnd* by_end_ = nullptr;
};

Sessions::Sessions(Nanos gap, const Resources& resources)
    : gap_(gap),
      crowded_budget_(resources.budget.memory(), SIZE_MAX),
      keys_({.state_bytes = sizeof(OfKey::State), .cells = 1}, resources, [this](Group group) {
        return group.size() == 0 && OfKey(*this, group).floor() <= common_floor();
      }) {}

absl::StatusOr<Sessions::OfKey> Sessions::Open(absl::string_view key) {
  RETURN_IF_ERROR(keys_.MakeRoom());
  ASSIGN_OR_RETURN(const Group group, keys_.FindOrAdd(key));
  return OfKey(*this, group);
}

absl::StatusOr<std::optional<Sessions::Session>> Sessions::Add(absl::string_view key, Nanos time) {
  ASSIGN_OR_RETURN(OfKey own, Open(key));
  if (own.empty()) own.set_floor(std::max({own.floor(), common_floor(), kDawn}));
  if (time < own.floor()) return std::nullopt;
  Session joined{time, time + gap_, ++last_id_};
  for (std::optional<Session> met;
       (met = own.FirstEndingAfter(time)) && met->start < time + gap_;) {
    joined = {std::min(met->start, joined.start), std::max(met->end, joined.end),
              std::min(met->id, joined.id)};
    own.Erase(*met);
  }
  // It has met none, since those that are open end later.
  if (joined.end <= closed_until_) return std::nullopt;
  own.Insert(joined);
  return joined;
}

absl::StatusOr<std::optional<Sessions::Session>> Sessions::Find(absl::string_view key, Nanos end) {
  ASSIGN_OR_RETURN(const OfKey own, Open(key));
  return own.FirstEndingAfter(end - 1);
}

absl::StatusOr<Nanos> Sessions::CloseFirst(absl::string_view key) {
  ASSIGN_OR_RETURN(OfKey own, Open(key));
  const std::optional<Session> first = own.FirstEndingAfter(kDawn);
  if (!first) return absl::InternalError("a group has no session, which is a fault in Sluice");
  own.Erase(*first);
  own.set_floor(first->end);
  return first->start;
}

absl::StatusOr<Nanos> Sessions::EarliestStart() {
  Nanos earliest = common_floor();
  RETURN_IF_ERROR(keys_.ForEachInAnyOrder([&](Group group) {
    earliest = std::min(earliest, OfKey(*this, group).floor());
    return absl::OkStatus();
  }));
  return earliest;
}

absl::Status Sessions::Save(StateWriter& state) {
  RETURN_IF_ERROR(keys_.ForEach([&](Group group) {
    const OfKey own(*this, group);
    state.BeginItem();
    state.WriteBytes(GroupCache::KeyOf(group));
    SaveClockTime(own.floor(), state);
    for (auto session = own.FirstEndingAfter(kDawn); session;
         session = own.FirstEndingAfter(session->end)) {
      state.BeginItem();
      state.WriteTime(session->start);
      state.WriteTime(session->end);
    }
    state.EndList();
    return state.status();
  }));
  state.EndList();
  return state.status();
}

absl::Status Sessions::Restore(StateReader& state) {
  while (state.NextItem()) {
    const Arena::Scope scope(state.arena());
    ASSIGN_OR_RETURN(OfKey own, Open(state.ReadBytes()));
    state.Require(own.empty(), "a repeated key");
    // Version 1 has no floor, but the key's last closed session if that still matters.
    own.set_floor(state.version() == 1 ? common_floor() : RestoreClockTime(state));
    for (Nanos earliest = kDawn; state.NextItem();) {
      const Session session{state.ReadTime(), state.ReadTime(), ++last_id_};
      if (!state.Require(session.start >= earliest && session.end >= session.start + gap_,
                         "sessions out of order"))
        break;
      earliest = session.end;
      if (session.end <= closed_until_) {
        own.set_floor(session.end);
      } else {
        own.set_floor(std::min(own.floor(), session.start));
        own.Insert(session);
      }
    }
  }
  return state.status();
}

}  // namespace sluice
