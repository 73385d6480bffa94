// Runs a KeyedStep with a group for each key in each window. It is ordered, since the clock is.
//
// A record's fate is that of the last window that holds it. So after the step's own state, a group
// has the number of records that it *settles*.

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/time_writer.h"
#include "record/decimal.h"
#include "steps/operators/keyed_operator.h"
#include "steps/windows/clock.h"
#include "steps/windows/panes.h"
#include "steps/windows/sessions.h"
#include "steps/windows/window_settings.h"
#include "store/due_groups.h"

namespace sluice {
namespace {

// What a step emits a group to if its windows overlap, so that each record is counted once.
class SettlingOutput final : public Output {
 public:
  SettlingOutput(Output& out, uint64_t settles)
      : Output(out.evaluator(), out.lane()), out_(out), settles_(settles) {}

  absl::Status Emit(Record record) override {
    out_.Count(Fate::kUsed, settles_);
    return out_.Emit(record);
  }
  absl::Status RejectAll(Record record, uint64_t /*inputs*/) override {
    return out_.RejectAll(record, settles_);
  }

 private:
  absl::Status EmitNamed(OutputId output, Record record) override {
    return out_.EmitTo(output, record);
  }

  Output& out_;
  const uint64_t settles_;
};

void PackParts(std::span<const Value> parts, Buffer& out) {
  for (const Value part : parts) Pack(part, out);
}

// A group's label is its window's number, which is 0 for a session, and then its packed key. Its
// key is that number and the key's bytes, or for a session those bytes and the session's id.
class WindowOperator final : public UnloadingOperator {
 public:
  WindowOperator(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
                 const Grouping& grouping, const StepContext& context)
      : step_(std::move(step)),
        key_(key),
        settings_(*grouping.window),
        resources_(context.resources),
        sources_(context.sources),
        settles_offset_(step_->shape().state_bytes),
        archive_(*step_, key, {.keeps_key = true, .has_arrivals = true}) {
    Reset();
  }

  absl::Status Push(Record record, Output& out) override {
    const Budget::Scope scope(resources_.budget);
    const std::optional<Nanos> time =
        ReadEventTime(*settings_.time, record.value, out.evaluator(), settings_.zone->rules());
    if (!time) return out.Reject(record);
    RETURN_IF_ERROR(Take(record, *time, out));
    if (!settings_.lateness) return absl::OkStatus();
    open_->clock.See(*time);
    return CloseDue(out);
  }

  absl::Status Checkpoint(std::optional<Nanos> clock, Output& out) override {
    if (!settings_.lateness) return absl::OkStatus();
    const Budget::Scope scope(resources_.budget);
    open_->clock.Checkpoint(clock);
    return CloseDue(out);
  }

  const Clock* clock() const override { return settings_.lateness ? &open_->clock : nullptr; }

  // Without `lateness` it gathers, and its results are the next stage's only part.
  absl::Status Finish(Output& out) override {
    {
      const Budget::Scope scope(resources_.budget);
      RETURN_IF_ERROR(MergePanes(out.evaluator()));
    }
    return settings_.lateness ? EmitPart(0, out) : absl::OkStatus();
  }
  size_t parts() const override { return settings_.lateness ? 0 : 1; }
  absl::Status EmitPart(size_t /*part*/, Output& out) const override {
    const Budget::Scope scope(resources_.budget);
    return EmitUntil(kDusk, out);
  }

  absl::Status Restore(StateReader& state, Output& out) override;

 private:
  // All that it keeps.
  struct OpenWindows {
    Clock clock;
    std::unique_ptr<Sessions> sessions;
    DueGroups groups;
    // Set if the windows overlap and the groups have no members.
    std::unique_ptr<Panes> panes;
    // How many records have joined a window.
    uint64_t arrivals = 0;
    // Windows that end by then have closed. They stay so if a resumed step has more `lateness`.
    Nanos closed_until = kDawn;
  };

  struct Window {
    int64_t number = 0;
    // These two are for a session.
    Nanos end = 0;
    uint64_t id = 0;
  };

  void Reset();
  absl::Status Unload(StateWriter& state, Output& out) override;
  absl::Status RestoreGroup(StateReader& state, Output& out);

  Nanos closed_until() const { return open_->closed_until; }
  uint64_t& Settles(Group group) const { return group.state<uint64_t>(settles_offset_); }
  static int64_t NumberOf(Group group) { return LoadAt<int64_t>(group.label().data()); }
  static const char* PackedKeyOf(Group group) { return group.label().data() + sizeof(int64_t); }

  absl::Status Take(Record record, Nanos time, Output& out);
  bool MoveCoverTo(Nanos time);
  absl::Status Add(const KeyedInput& input, absl::string_view key, const Window& window,
                   bool settles, Output& out);
  void AddTo(Group group, const KeyedInput& input, Output& out) const;
  absl::Status AddToPane(const KeyedInput& input, absl::string_view key, Output& out);
  absl::Status MergePanes(Evaluator& evaluator);
  // `append_key` adds the packed key to the label of a group that is new.
  template <typename AppendPackedKey>
  Group GroupOf(absl::string_view key, const Window& window, uint64_t arrival, int64_t position,
                Evaluator& evaluator, AppendPackedKey append_key);
  absl::Status RefuseLate(Record record, Nanos time, Output& out) const;
  absl::Status RefuseYear(Record record, Output& out) const;

  absl::Status CloseDue(Output& out) {
    open_->closed_until =
        std::max(closed_until(), open_->clock.now() - settings_.lateness.value_or(0));
    if (open_->panes != nullptr && open_->panes->HasDue(closed_until()))
      RETURN_IF_ERROR(MergePanes(out.evaluator()));
    return EmitUntil(closed_until(), out);
  }
  absl::Status EmitUntil(Nanos time, Output& out) const {
    RETURN_IF_ERROR(
        open_->groups.Close(time, [&](Nanos end, Group group, Grouper::Members members) {
          return Emit(end, group, members, out);
        }));
    if (open_->sessions != nullptr) open_->sessions->Close(time);
    return absl::OkStatus();
  }
  absl::Status Emit(Nanos end, Group group, Grouper::Members members, Output& out) const;
  absl::StatusOr<Sessions::Session> SessionOf(absl::string_view key, Nanos end) const;
  Value Formatted(Nanos time, Arena& arena) const;

  const std::unique_ptr<const KeyedStep> step_;
  const std::span<const Expr* const> key_;
  const WindowSettings& settings_;
  const Resources resources_;
  const Sources* const sources_;
  const size_t settles_offset_;
  const GroupArchive archive_;
  std::unique_ptr<OpenWindows> open_;
  // The windows of the last record, which most records share, and the end of the first.
  WindowGrid::Cover cover_;
  Nanos first_end_ = 0;
};

void WindowOperator::Reset() {
  const Budget::Scope scope(resources_.budget);
  GroupShape shape = step_->shape();
  shape.state_bytes += sizeof(uint64_t);
  const auto merge = [this](Group into, Group other) {
    step_->Merge(into, other);
    Settles(into) += Settles(other);
  };
  DueGroups::Rescheduler end_of_session = [this](absl::string_view key,
                                                 Nanos end) -> absl::StatusOr<Nanos> {
    ASSIGN_OR_RETURN(const Sessions::Session session, SessionOf(key, end));
    return Nanos{session.end};
  };
  const bool has_sessions = !settings_.grid;
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that can't be moved.
  open_.reset(new OpenWindows{
      Clock(settings_.max_ahead, sources_),
      has_sessions ? std::make_unique<Sessions>(settings_.length, resources_) : nullptr,
      {shape, merge, has_sessions ? std::move(end_of_session) : nullptr, resources_},
      settings_.overlaps && !shape.has_members ? std::make_unique<Panes>(shape) : nullptr});
}

absl::Status WindowOperator::Take(Record record, Nanos time, Output& out) {
  if (settings_.grid) {
    if (!cover_.Holds(time) && !MoveCoverTo(time)) return RefuseYear(record, out);
    if (first_end_ <= closed_until()) return RefuseLate(record, time, out);
  } else if (!CanBeWritten(time + settings_.length)) {
    return RefuseYear(record, out);
  }
  KeyedInput input;
  input.record = record;
  const Evaluator::Scratch key(out.evaluator());
  if (!input.Read(*step_, key_, *key, out)) return out.Reject(record);

  if (settings_.grid) {
    ++open_->arrivals;
    if (open_->panes != nullptr) return AddToPane(input, key->view(), out);
    for (int64_t number = cover_.first; number <= cover_.last; ++number)
      RETURN_IF_ERROR(Add(input, key->view(), {number}, /*settles=*/number == cover_.last, out));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const auto session, open_->sessions->Add(key->view(), time));
  if (!session) return RefuseLate(record, time, out);
  ++open_->arrivals;
  return Add(input, key->view(), {0, session->end, session->id}, /*settles=*/true, out);
}

// False if one of the time's windows can't be written.
bool WindowOperator::MoveCoverTo(Nanos time) {
  const WindowGrid& grid = *settings_.grid;
  const WindowGrid::Cover cover = grid.CoverOf(time);
  if (!grid.HasWindow(cover.first) || !grid.HasWindow(cover.last)) return false;
  cover_ = cover;
  first_end_ = grid.EndOf(cover.first);
  return true;
}

template <typename AppendPackedKey>
Group WindowOperator::GroupOf(absl::string_view key, const Window& window, uint64_t arrival,
                              int64_t position, Evaluator& evaluator, AppendPackedKey append_key) {
  const Evaluator::Scratch own_key(evaluator);
  if (settings_.grid) own_key->Append(BytesOf(window.number));
  own_key->Append(key);
  if (!settings_.grid) own_key->Append(BytesOf(window.id));
  return open_->groups.FindOrAdd(own_key->view(), [&] {
    const Evaluator::Scratch label(evaluator);
    label->Append(BytesOf(window.number));
    append_key(*label);
    const Nanos end = settings_.grid ? settings_.grid->EndOf(window.number) : window.end;
    return open_->groups.Add(own_key->view(), label->view(), end, arrival, position);
  });
}

absl::Status WindowOperator::Add(const KeyedInput& input, absl::string_view key,
                                 const Window& window, bool settles, Output& out) {
  const Group group = GroupOf(key, window, open_->arrivals, input.record.position, out.evaluator(),
                              [&](Buffer& label) { PackParts(input.key, label); });
  Settles(group) += settles ? 1 : 0;
  AddTo(group, input, out);
  return open_->groups.SpillIfDue();
}

void WindowOperator::AddTo(Group group, const KeyedInput& input, Output& out) const {
  ++group.size();
  // Sessions that are joined have their records in one morsel, which then can't tell their order.
  const uint64_t morsel = out.morsel();
  out.observations().set_morsel(open_->arrivals);
  step_->Add(group, input.record, input.inputs, out);
  out.observations().set_morsel(morsel);
}

// A pane's label is its packed key.
absl::Status WindowOperator::AddToPane(const KeyedInput& input, absl::string_view key,
                                       Output& out) {
  Panes& panes = *open_->panes;
  const size_t bytes_before = panes.bytes();
  const auto new_pane = [&](absl::string_view own_key, GroupHeap& heap) {
    const Evaluator::Scratch label(out.evaluator());
    PackParts(input.key, *label);
    return Group::New(own_key, label->view(), open_->arrivals, input.record.position, heap);
  };
  AddTo(panes.FindOrAdd(cover_, first_end_, key, new_pane), input, out);
  // Only the windows' own groups can spill.
  const bool must_shrink =
      panes.bytes() != bytes_before && IsWorthSpilling(panes.bytes(), resources_);
  return must_shrink ? MergePanes(out.evaluator()) : absl::OkStatus();
}

absl::Status WindowOperator::MergePanes(Evaluator& evaluator) {
  if (open_->panes == nullptr) return absl::OkStatus();
  return open_->panes->Drain([&](int64_t first, int64_t last, absl::string_view key, Group pane) {
    for (int64_t number = first; number <= last; ++number) {
      const Group group = GroupOf(key, {number}, pane.morsel(), pane.position(), evaluator,
                                  [&](Buffer& label) { label.Append(pane.label()); });
      if (group.size() == 0) {
        pane.CopyContentTo(group);
      } else {
        step_->Merge(group, pane);
        group.size() += pane.size();
      }
      if (number == last) Settles(group) += pane.size();
      RETURN_IF_ERROR(open_->groups.SpillIfDue());
    }
    return resources_.cancellation.Check();
  });
}

absl::Status WindowOperator::RefuseLate(Record record, Nanos time, Output& out) const {
  if (settings_.late != OutputId::kNone) {
    out.Count(Fate::kFiltered);
    return out.EmitTo(settings_.late, record);
  }
  out.evaluator().Fail(
      absl::StrCat("the record is late: its time, ", Formatted(time, out.arena()).text(),
                   ", is in a window that has closed, as the clock is at ",
                   Formatted(open_->clock.now(), out.arena()).text(),
                   "; allow more `lateness`, or name an output for such records with `late`"));
  return out.Reject(record);
}

absl::Status WindowOperator::RefuseYear(Record record, Output& out) const {
  out.evaluator().Fail(absl::StrCat(Code(settings_.time->code()),
                                    " is in a window that reaches outside the years 0 to 9999"));
  return out.Reject(record);
}

absl::StatusOr<Sessions::Session> WindowOperator::SessionOf(absl::string_view key,
                                                            Nanos end) const {
  ASSIGN_OR_RETURN(const std::optional<Sessions::Session> session, open_->sessions->Find(key, end));
  if (!session) return absl::InternalError("a group has no session, which is a fault in Sluice");
  return *session;
}

Value WindowOperator::Formatted(Nanos time, Arena& arena) const {
  const Instant instant = Instant::Of(time);
  return IsoWriter(settings_.zone->is_utc)
      .Write(instant.seconds, instant.nanoseconds, settings_.zone->rules(), arena);
}

absl::Status WindowOperator::Emit(Nanos end, Group group, Grouper::Members members,
                                  Output& out) const {
  Evaluator& evaluator = out.evaluator();
  const Arena::Scope scope(out.arena());
  // The bounds come first.
  ValueList key(2);
  for (const char* at = PackedKeyOf(group); at != group.label().end();)
    key.push_back(Spelled(evaluator.Unpack(at), out.arena()));
  Nanos start = 0;
  if (settings_.grid) {
    start = settings_.grid->StartOf(NumberOf(group));
  } else {
    const Evaluator::Scratch bytes(evaluator);
    for (const Value part : std::span(key).subspan(2)) AppendKey(part, *bytes);
    ASSIGN_OR_RETURN(const Sessions::Session session, SessionOf(bytes->view(), end));
    start = session.start;
  }
  key[0] = Formatted(start, out.arena());
  key[1] = Formatted(end, out.arena());

  const DueBytes order = BytesOfDue(end);
  const absl::Cleanup restore = [&evaluator, outer = evaluator.group()] {
    evaluator.set_group(outer);
  };
  evaluator.set_group({group.position(), BytesOf(order)});
  if (!settings_.overlaps) return step_->Emit(group, key, members, out);
  SettlingOutput settling(out, Settles(group));
  return step_->Emit(group, key, members, settling);
}

absl::Status WindowOperator::Unload(StateWriter& state, Output& out) {
  const Budget::Scope scope(resources_.budget);
  RETURN_IF_ERROR(MergePanes(out.evaluator()));
  open_->clock.Save(state);
  // No window ends before the year 0.
  state.WriteFlag(CanBeWritten(closed_until()));
  if (CanBeWritten(closed_until())) state.WriteTime(closed_until());
  state.WriteNumber(open_->arrivals);
  if (open_->sessions != nullptr) RETURN_IF_ERROR(open_->sessions->Save(state));
  RETURN_IF_ERROR(open_->groups.Close(kDusk, [&](Nanos end, Group group, Grouper::Members members) {
    state.BeginItem();
    settings_.grid ? state.WritePosition(NumberOf(group)) : state.WriteTime(end);
    state.WriteNumber(group.morsel());
    state.WriteNumber(Settles(group));
    return archive_.Save(group, PackedKeyOf(group), members, state);
  }));
  state.EndList();
  Reset();
  return state.status();
}

absl::Status WindowOperator::Restore(StateReader& state, Output& out) {
  const Budget::Scope scope(resources_.budget);
  open_->clock.Restore(state);
  if (state.ReadFlag()) open_->closed_until = state.ReadTime();
  state.Require(closed_until() <= open_->clock.now(), "windows that closed ahead of their clock");
  open_->arrivals = state.ReadNumber();
  if (open_->sessions != nullptr) {
    open_->sessions->Close(closed_until());
    RETURN_IF_ERROR(open_->sessions->Restore(state));
  }
  const uint64_t morsel = out.morsel();
  while (state.NextItem()) RETURN_IF_ERROR(RestoreGroup(state, out));
  out.observations().set_morsel(morsel);
  return state.status();
}

absl::Status WindowOperator::RestoreGroup(StateReader& state, Output& out) {
  Window window{};
  if (settings_.grid) {
    window.number = state.ReadPosition();
    if (!state.Require(settings_.grid->HasWindow(window.number), "a window out of range"))
      return state.status();
  } else {
    window.end = state.ReadTime();
  }
  uint64_t arrival = state.ReadNumber(open_->arrivals);
  const uint64_t settles = state.ReadNumber();
  // If its zone's rules have changed, the window may be due by now. It then closes with the next.
  RETURN_IF_ERROR(state.status());

  bool is_first = true;
  const auto place = [&](std::span<const Value> parts, int64_t position) -> absl::StatusOr<Group> {
    RETURN_IF_ERROR(open_->groups.SpillIfDue());
    const Evaluator::Scratch key(out.evaluator());
    for (const Value part : parts) AppendKey(part, *key);
    if (is_first && !settings_.grid) {
      ASSIGN_OR_RETURN(const auto session, open_->sessions->Find(key->view(), window.end));
      if (!session || session->end != window.end) {
        state.Require(false, "a group without a session");
        return state.status();
      }
      window.id = session->id;
    }
    const Group group = GroupOf(key->view(), window, arrival, position, out.evaluator(),
                                [&](Buffer& label) { PackParts(parts, label); });
    if (std::exchange(is_first, false)) {
      Settles(group) = settles;
      // A fragment that follows a spill must come after this one.
      ++arrival;
    }
    return group;
  };
  out.observations().set_morsel(arrival);
  ASSIGN_OR_RETURN(const uint64_t size, archive_.Restore(state, place, out));
  state.Require(settings_.overlaps ? settles <= size : settles == size, "a group of two sizes");
  CountRestored(settles);
  return state.status();
}

}  // namespace

std::unique_ptr<Operator> NewWindowOperator(std::unique_ptr<const KeyedStep> step,
                                            std::span<const Expr* const> key,
                                            const Grouping& grouping, const StepContext& context) {
  return std::make_unique<WindowOperator>(std::move(step), key, grouping, context);
}

}  // namespace sluice
