// Runs a KeyedStep with a group for each key in each window. It is ordered, since the clock is.
//
// A record joins one group: that of its session, its window or, if windows overlap, its pane. Its
// fate is that of the last window that holds it, which *settles* it.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/time/time_writer.h"
#include "record/numbers/decimal.h"
#include "steps/operators/keyed_operator.h"
#include "steps/windows/clock.h"
#include "steps/windows/sessions.h"
#include "steps/windows/sliding_panes.h"
#include "steps/windows/window_settings.h"
#include "store/groups/due_groups.h"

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

// What a group is for, besides its key.
struct Span {
  // When it is due: the end of a session, or the `until` of a cover.
  Nanos until = 0;
  uint64_t session = 0;
  // Version 1 of the saved state has no panes, but a group for each of the overlapping windows. For
  // such a group this is 1 more than the records that it settles, and `until` is its window's end.
  uint64_t whole_window = 0;
};

// A group's label is its span's `whole_window` as a varint, and then its packed key.
struct GroupLabel {
  explicit GroupLabel(Group group)
      : packed_key(group.label().data()),
        end(group.label().end()),
        whole_window(ReadVarint(packed_key)) {}

  void AppendKeyTo(ValueList& parts, Evaluator& evaluator) const {
    for (const char* at = packed_key; at != end;)
      parts.push_back(Spelled(evaluator.Unpack(at), evaluator.arena()));
  }

  const char* packed_key;
  const char* end;
  uint64_t whole_window;
};

class WindowOperator final : public UnloadingOperator {
 public:
  WindowOperator(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
                 const Grouping& grouping, const StepContext& context)
      : step_(std::move(step)),
        key_(key),
        settings_(*grouping.window),
        resources_(context.resources),
        sources_(context.sources),
        archive_(*step_, key, {.keeps_key = true, .has_arrivals = true}) {
    Reset();
  }

  absl::Status Push(Record record, Output& out) override {
    const Budget::Scope scope(resources_.budget);
    const std::optional<Nanos> time =
        ReadEventTime(*settings_.time, record.value, out.evaluator(), settings_.zone->OrNull());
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

  absl::StatusOr<Nanos> EarliestStart() override {
    const Budget::Scope scope(resources_.budget);
    return open_->grid ? FirstOpenWindow() : open_->sessions->EarliestStart();
  }

  // Without `lateness` it gathers, and its results are the next stage's only part.
  absl::Status Finish(Output& out) override {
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
    // It has one of these two.
    std::optional<WindowGrid> grid;
    std::unique_ptr<Sessions> sessions;
    // A key here is the span's `until` or `session`, with the key's bytes.
    DueGroups groups;
    // Set if the windows overlap. A pane goes there when its first window closes.
    std::unique_ptr<SlidingPanes> panes;
    // Of the overlapping windows, none before this one is open. Its end is known if there are
    // panes.
    Nanos next_start = kDawn;
    Nanos next_end = kDawn;
    // How many records have joined a window.
    uint64_t arrivals = 0;
    // Windows that end by then have closed. They stay so if a resumed step has more `lateness`.
    Nanos closed_until = kDawn;

    // The windows of the last record, which most records share, and the end of the first.
    WindowGrid::Cover cover;
    Nanos first_end = 0;
    // The bounds that were last written, which most groups share.
    std::optional<std::pair<Nanos, Nanos>> bounds;
    std::array<Value, 2> written_bounds;
    Arena bounds_arena;
  };

  void Reset();
  Nanos closed_until() const { return open_->closed_until; }
  Nanos FirstOpenWindow() const {
    return CanBeWritten(closed_until()) ? open_->grid->CoverOf(closed_until()).first : kDawn;
  }

  absl::Status Take(Record record, Nanos time, Output& out);
  bool MoveCoverTo(Nanos time);
  Group GroupOf(absl::string_view key, std::span<const Value> parts, const Span& span,
                uint64_t arrival, int64_t position, Evaluator& evaluator);
  absl::Status RefuseLate(Record record, Nanos time, Output& out) const;
  absl::Status RefuseYear(Record record, Output& out) const;

  absl::Status CloseDue(Output& out) {
    open_->closed_until = std::max(closed_until(), open_->clock.now() - *settings_.lateness);
    return EmitUntil(closed_until(), out);
  }
  absl::Status EmitUntil(Nanos time, Output& out) const;
  absl::Status EmitOverlappingUntil(Nanos time, Output& out) const;
  absl::Status Emit(Nanos start, Nanos end, Group group, Grouper::Members members,
                    Output& out) const;
  Value Formatted(Nanos time, Arena& arena) const;

  absl::Status Unload(StateWriter& state, Output& out) override;
  Span RestoreSpan(StateReader& state, uint64_t& arrival);
  absl::Status RestoreGroup(StateReader& state, Output& out);

  const std::unique_ptr<const KeyedStep> step_;
  const std::span<const Expr* const> key_;
  const WindowSettings& settings_;
  const Resources resources_;
  const Sources* const sources_;
  const GroupArchive archive_;
  std::unique_ptr<OpenWindows> open_;
};

void AppendKeyOf(Group group, Evaluator& evaluator, Buffer& bytes) {
  const Arena::Scope scope(evaluator.arena());
  ValueList parts;
  GroupLabel(group).AppendKeyTo(parts, evaluator);
  for (const Value part : parts) AppendKey(part, bytes);
}

void WindowOperator::Reset() {
  const Budget::Scope scope(resources_.budget);
  const GroupShape shape = step_->shape();
  const auto merge = [this](Group into, Group other) { step_->Merge(into, other); };
  const auto end_of_session = [this](absl::string_view key, Nanos end) -> absl::StatusOr<Nanos> {
    ASSIGN_OR_RETURN(const auto session, open_->sessions->Find(key, end));
    return session ? session->end : end;
  };
  const bool has_sessions = !settings_.grid;
  std::optional<DueGroups::Rescheduler> rescheduler;
  if (has_sessions)
    rescheduler = {end_of_session, settings_.length + settings_.lateness.value_or(0)};
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that can't be moved.
  open_.reset(new OpenWindows{
      Clock(settings_.max_ahead, sources_),
      settings_.grid,
      has_sessions ? std::make_unique<Sessions>(settings_.length, resources_) : nullptr,
      {shape, merge, std::move(rescheduler), resources_},
      settings_.overlaps ? std::make_unique<SlidingPanes>(shape, merge, resources_) : nullptr});
}

absl::Status WindowOperator::Take(Record record, Nanos time, Output& out) {
  if (open_->grid) {
    if (!open_->cover.Holds(time) && !MoveCoverTo(time)) return RefuseYear(record, out);
    if (open_->first_end <= closed_until()) return RefuseLate(record, time, out);
  } else if (!CanBeWritten(time + settings_.length)) {
    return RefuseYear(record, out);
  }
  KeyedInput input;
  input.record = record;
  const Evaluator::Scratch key(out.evaluator());
  if (!input.Read(*step_, key_, *key, out)) return out.Reject(record);

  Span span{open_->cover.until};
  if (!open_->grid) {
    ASSIGN_OR_RETURN(const auto session, open_->sessions->Add(key->view(), time));
    if (!session) return RefuseLate(record, time, out);
    span = {session->end, session->id};
  }
  const Group group =
      GroupOf(key->view(), input.key, span, ++open_->arrivals, record.position, out.evaluator());
  ++group.size();
  // Groups that are merged may have their records in one morsel, which then can't tell their order.
  const uint64_t morsel = out.morsel();
  out.observations().set_morsel(open_->arrivals);
  step_->Add(group, record, input.inputs, out);
  out.observations().set_morsel(morsel);
  return open_->groups.SpillIfDue();
}

// False if one of the time's windows can't be written.
bool WindowOperator::MoveCoverTo(Nanos time) {
  const WindowGrid& grid = *open_->grid;
  const WindowGrid::Cover cover = grid.CoverOf(time);
  if (!CanBeWritten(cover.first) || !CanBeWritten(grid.EndOf(cover.last))) return false;
  open_->cover = cover;
  open_->first_end = grid.EndOf(cover.first);
  return true;
}

Group WindowOperator::GroupOf(absl::string_view key, std::span<const Value> parts, const Span& span,
                              uint64_t arrival, int64_t position, Evaluator& evaluator) {
  const Evaluator::Scratch own_key(evaluator);
  if (open_->grid) own_key->Append(BytesOf(span.until + (span.whole_window > 0 ? 1 : 0)));
  own_key->Append(key);
  if (!open_->grid) own_key->Append(BytesOf(span.session));
  return open_->groups.FindOrAdd(own_key->view(), [&] {
    const Evaluator::Scratch label(evaluator);
    label->AppendVarint(span.whole_window);
    for (const Value part : parts) Pack(part, *label);
    return open_->groups.Add(own_key->view(), label->view(), span.until, arrival, position);
  });
}

absl::Status WindowOperator::RefuseLate(Record record, Nanos time, Output& out) const {
  if (settings_.late != OutputId::kNone) return out.Divert(settings_.late, record);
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

absl::Status WindowOperator::EmitUntil(Nanos time, Output& out) const {
  if (settings_.overlaps) return EmitOverlappingUntil(time, out);
  RETURN_IF_ERROR(open_->groups.Close(time, [&](Nanos end, Group group, Grouper::Members members) {
    if (open_->grid) {
      const bool is_known = open_->bounds && open_->bounds->second == end;
      return Emit(is_known ? open_->bounds->first : open_->grid->StartAt(end - 1), end, group,
                  members, out);
    }
    const Evaluator::Scratch key(out.evaluator());
    AppendKeyOf(group, out.evaluator(), *key);
    ASSIGN_OR_RETURN(const Nanos start, open_->sessions->CloseFirst(key->view()));
    return Emit(start, end, group, members, out);
  }));
  if (open_->sessions != nullptr) open_->sessions->set_closed_until(time);
  return absl::OkStatus();
}

absl::Status WindowOperator::EmitOverlappingUntil(Nanos time, Output& out) const {
  const WindowGrid& grid = *open_->grid;
  SlidingPanes& panes = *open_->panes;
  DueGroups& groups = open_->groups;
  const auto add = [&](Nanos until, Group group, Grouper::Members members) {
    const Evaluator::Scratch key(out.evaluator());
    AppendKeyOf(group, out.evaluator(), *key);
    const uint64_t whole_window = GroupLabel(group).whole_window;
    return whole_window > 0 ? panes.AddOnce({until, key->view(), whole_window - 1}, group, members)
                            : panes.Add({until, key->view(), group.size()}, group, members);
  };
  while (time >= (panes.empty() ? groups.next_due() : open_->next_end)) {
    const Nanos start = panes.empty()
                            ? std::max(open_->next_start, grid.CoverOf(groups.next_due() - 1).first)
                            : open_->next_start;
    const Nanos end = grid.EndOf(start);
    if (end > time) break;
    open_->next_start = grid.NextStart(start);
    open_->next_end = grid.EndOf(open_->next_start);
    RETURN_IF_ERROR(groups.Close(end, add));
    RETURN_IF_ERROR(panes.CloseWindow(open_->next_start,
                                      [&](Group group, Grouper::Members members, uint64_t settles) {
                                        SettlingOutput settling(out, settles);
                                        return Emit(start, end, group, members, settling);
                                      }));
  }
  return absl::OkStatus();
}

absl::Status WindowOperator::Emit(Nanos start, Nanos end, Group group, Grouper::Members members,
                                  Output& out) const {
  if (open_->bounds != std::pair(start, end)) {
    open_->bounds = {start, end};
    Arena& arena = open_->bounds_arena;
    arena.Reset();
    open_->written_bounds = {Formatted(start, arena), Formatted(end, arena)};
  }
  Evaluator& evaluator = out.evaluator();
  const Arena::Scope scope(out.arena());
  ValueList key(open_->written_bounds.begin(), open_->written_bounds.end());
  GroupLabel(group).AppendKeyTo(key, evaluator);

  const DueBytes order = BytesOfDue(end);
  const absl::Cleanup restore = [&evaluator, outer = evaluator.group()] {
    evaluator.set_group(outer);
  };
  evaluator.set_group({group.position(), BytesOf(order)});
  return step_->Emit(group, key, members, out);
}

Value WindowOperator::Formatted(Nanos time, Arena& arena) const {
  const Instant instant = Instant::Of(time);
  return IsoWriter(settings_.zone->OrNull() == nullptr)
      .Write(instant.seconds, instant.nanoseconds, settings_.zone->OrNull(), arena);
}

absl::Status WindowOperator::Unload(StateWriter& state, Output& /*out*/) {
  const Budget::Scope scope(resources_.budget);
  open_->clock.Save(state);
  SaveClockTime(closed_until(), state);
  state.WriteNumber(open_->arrivals);
  if (open_->grid) {
    SaveClockTime(open_->grid->last_start_in_version1(), state);
  } else {
    RETURN_IF_ERROR(open_->sessions->Save(state));
  }
  WindowGrid::Cover cover;
  const auto save = [&](Nanos until, Group group, Grouper::Members members) {
    const GroupLabel label(group);
    if (open_->grid && !cover.Holds(until - 1)) cover = open_->grid->CoverOf(until - 1);
    state.BeginItem();
    // The middle of a window stays in it if its zone's rules change.
    state.WriteTime(open_->grid ? cover.from + (until - cover.from) / 2 : until);
    state.WriteNumber(group.morsel());
    state.WriteNumber(label.whole_window);
    return archive_.Save(group, label.packed_key, members, state);
  };
  if (open_->panes != nullptr) RETURN_IF_ERROR(open_->panes->Drain(save));
  RETURN_IF_ERROR(open_->groups.Close(kDusk, save));
  state.EndList();
  Reset();
  return state.status();
}

absl::Status WindowOperator::Restore(StateReader& state, Output& out) {
  const Budget::Scope scope(resources_.budget);
  open_->clock.Restore(state);
  open_->closed_until = RestoreClockTime(state);
  state.Require(closed_until() <= open_->clock.now(), "windows that closed ahead of their clock");
  open_->arrivals = state.ReadNumber();
  if (open_->grid) {
    open_->grid->KeepVersion1Until(state.version() == 1 ? closed_until() : RestoreClockTime(state));
  } else {
    open_->sessions->set_closed_until(closed_until());
    RETURN_IF_ERROR(open_->sessions->Restore(state));
  }
  const uint64_t morsel = out.morsel();
  while (state.NextItem()) RETURN_IF_ERROR(RestoreGroup(state, out));
  out.observations().set_morsel(morsel);
  if (open_->grid) open_->next_start = FirstOpenWindow();
  return state.status();
}

// If its zone's rules have changed, a window may be due by now. It then closes with the next.
Span WindowOperator::RestoreSpan(StateReader& state, uint64_t& arrival) {
  Span span;
  if (!open_->grid) {
    span.until = state.ReadTime();
  } else if (state.version() == 1) {
    const std::optional<Nanos> start = open_->grid->StartInVersion1(state.ReadPosition());
    open_->grid->KeepVersion1Until(start.value_or(kDawn));
    span.until = start ? open_->grid->EndOf(*start) : kDusk;
    state.Require(CanBeWritten(span.until), "a window out of range");
  } else {
    span.until = open_->grid->CoverOf(state.ReadTime()).until;
  }
  arrival = state.ReadNumber(open_->arrivals);
  span.whole_window = state.ReadNumber() + (state.version() == 1 ? 1 : 0);
  if (!settings_.overlaps) span.whole_window = 0;
  if (open_->grid && state.ok()) {
    const bool is_pane = span.whole_window == 0;
    state.Require(is_pane ? open_->cover.until == span.until || MoveCoverTo(span.until - 1)
                          : CanBeWritten(open_->grid->CoverOf(span.until - 1).first) &&
                                CanBeWritten(span.until),
                  "a window out of range");
  }
  return span;
}

absl::Status WindowOperator::RestoreGroup(StateReader& state, Output& out) {
  uint64_t arrival = 0;
  Span span = RestoreSpan(state, arrival);
  RETURN_IF_ERROR(state.status());

  bool is_first = true;
  const auto place = [&](std::span<const Value> parts, int64_t position) -> absl::StatusOr<Group> {
    RETURN_IF_ERROR(open_->groups.SpillIfDue());
    const Evaluator::Scratch key(out.evaluator());
    for (const Value part : parts) AppendKey(part, *key);
    if (is_first && !open_->grid) {
      ASSIGN_OR_RETURN(const auto session, open_->sessions->Find(key->view(), span.until));
      if (!session || session->end != span.until) {
        state.Require(false, "a group without a session");
        return state.status();
      }
      span.session = session->id;
    }
    const Group group = GroupOf(key->view(), parts, span, arrival, position, out.evaluator());
    // A fragment that follows a spill must come after this one.
    if (std::exchange(is_first, false)) ++arrival;
    return group;
  };
  out.observations().set_morsel(arrival);
  ASSIGN_OR_RETURN(const uint64_t size, archive_.Restore(state, place, out));
  const uint64_t settles = span.whole_window > 0 ? span.whole_window - 1 : size;
  state.Require(settles <= size, "a group of two sizes");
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
