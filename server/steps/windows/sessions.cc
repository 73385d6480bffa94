#include "steps/windows/sessions.h"

#include <algorithm>
#include <cstring>

#include "base/status_macros.h"

namespace sluice {
namespace {

// A packed field can't be taken by reference, as a member pointer would.
constexpr auto kStartOfSession = [](const Sessions::Session& session) { return session.start; };
constexpr auto kEndOfSession = [](const Sessions::Session& session) { return session.end; };

}  // namespace

Sessions::Sessions(Nanos gap, const Resources& resources)
    : gap_(gap),
      keys_({.cells = 1}, resources, [this](Group group) { return IsForgotten(group); }) {}

std::span<const Sessions::Session> Sessions::SessionsOf(Group group) {
  const absl::string_view cell = group.cell(0);
  return {reinterpret_cast<const Session*>(cell.data()), cell.size() / sizeof(Session)};
}

void Sessions::Replace(Group group, size_t begin, size_t end, std::span<const Session> others) {
  group.SpliceCell(0, begin * sizeof(Session), end * sizeof(Session),
                   {reinterpret_cast<const char*>(others.data()), others.size_bytes()});
}

bool Sessions::IsForgotten(Group group) const {
  const std::span<const Session> all = SessionsOf(group);
  return all.empty() || all.back().end + gap_ <= closed_until_;
}

absl::StatusOr<Group> Sessions::GroupOf(absl::string_view key) {
  RETURN_IF_ERROR(keys_.MakeRoom());
  return keys_.FindOrAdd(key);
}

void Sessions::ForgetClosed(Group group) const {
  const std::span<const Session> all = SessionsOf(group);
  const size_t closed =
      std::ranges::upper_bound(all, closed_until_, {}, kEndOfSession) - all.begin();
  if (closed > 0) Replace(group, 0, IsForgotten(group) ? closed : closed - 1, {});
}

absl::StatusOr<std::optional<Sessions::Session>> Sessions::Add(absl::string_view key, Nanos time) {
  ASSIGN_OR_RETURN(const Group group, GroupOf(key));
  ForgetClosed(group);
  const std::span<const Session> all = SessionsOf(group);
  Session joined{time, time + gap_, ++last_id_};
  const auto begin = std::ranges::upper_bound(all, time, {}, kEndOfSession);
  const auto end = std::ranges::lower_bound(begin, all.end(), time + gap_, {}, kStartOfSession);
  if ((begin == end ? joined.end : begin->end) <= closed_until_) return std::nullopt;
  for (const Session& met : std::span(begin, end)) {
    joined = {met.start < joined.start ? met.start : joined.start,
              met.end > joined.end ? met.end : joined.end, met.id < joined.id ? met.id : joined.id};
  }
  Replace(group, begin - all.begin(), end - all.begin(), {&joined, 1});
  return joined;
}

absl::StatusOr<std::optional<Sessions::Session>> Sessions::Find(absl::string_view key, Nanos end) {
  ASSIGN_OR_RETURN(const Group group, GroupOf(key));
  const std::span<const Session> all = SessionsOf(group);
  const auto found = std::ranges::lower_bound(all, end, {}, kEndOfSession);
  if (found == all.end() || found->end <= closed_until_) return std::nullopt;
  return *found;
}

absl::Status Sessions::Save(StateWriter& state) {
  RETURN_IF_ERROR(keys_.ForEach([&](Group group) {
    ForgetClosed(group);
    state.BeginItem();
    state.WriteBytes(GroupCache::KeyOf(group));
    for (const Session& session : SessionsOf(group)) {
      state.BeginItem();
      state.WriteTime(session.start);
      state.WriteTime(session.end);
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
    ASSIGN_OR_RETURN(const Group group, GroupOf(state.ReadBytes()));
    state.Require(SessionsOf(group).empty(), "a repeated key");
    for (Nanos earliest = kDawn; state.NextItem();) {
      const Session session{state.ReadTime(), state.ReadTime(), ++last_id_};
      state.Require(session.start >= earliest && session.end >= session.start + gap_,
                    "sessions out of order");
      const size_t count = SessionsOf(group).size();
      Replace(group, count, count, {&session, 1});
      earliest = session.end;
    }
  }
  return state.status();
}

}  // namespace sluice
