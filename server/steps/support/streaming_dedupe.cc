#include "steps/support/streaming_dedupe.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "steps/windows/clock.h"
#include "store/groups/group_cache.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

struct StreamingSettings {
  ExprList by;
  ExprList changes;
  // Null without `within`.
  ExprPtr time;
  Nanos within = 0;
  Nanos lateness = 0;
  Nanos max_ahead = 0;
  OutputId late = OutputId::kNone;
};

// How many of a cell's times are before `time`.
size_t CountBefore(Nanos time, absl::string_view cell) {
  const auto times = ArrayIn<Nanos>(cell);
  return std::ranges::lower_bound(times, time) - times.begin();
}

// A key's group has the size 1 once a record has passed. With `within`, its first cell has the
// times of those that passed, in order; with `changes`, its last has the key of those expressions.
class StreamingDedupe : public OrderedStep {
 public:
  StreamingDedupe(const StreamingSettings& settings, const StepContext& context)
      : settings_(settings),
        changes_cell_(forgets() ? 1 : 0),
        sources_(context.sources),
        clock_(settings.max_ahead, forgets() ? context.sources : nullptr),
        keys_({.cells = changes_cell_ + (follows_changes() ? 1 : 0)}, context.resources,
              forgets() ? GroupCache::Expiry([this](Group key) { return Remembered(key).empty(); })
                        : nullptr) {}

  void Prefetch(std::span<const Value> records, Output& out) override {
    if (keys_.is_large()) PrefetchKeys(settings_.by, records, out.evaluator(), keys_);
  }

  absl::Status Push(Record input, Output& out) override {
    if (!forgets()) return Judge(input, 0, out);
    const std::optional<Nanos> time = ReadEventTime(*settings_.time, input.value, out.evaluator());
    if (!time) return out.Reject(input);
    RETURN_IF_ERROR(Judge(input, *time, out));
    clock_.See(*time);
    MoveHorizon();
    return absl::OkStatus();
  }

  absl::Status Checkpoint(std::optional<Nanos> clock, Output& /*out*/) override {
    clock_.Checkpoint(clock);
    MoveHorizon();
    return absl::OkStatus();
  }

  const Clock* clock() const override { return forgets() ? &clock_ : nullptr; }

  bool Restart() override { return !forgets() && keys_.Clear(); }

  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    if (forgets()) {
      clock_.Save(state);
      SaveClockTime(horizon_, state);
    }
    RETURN_IF_ERROR(keys_.ForEach([&](Group key) {
      if (key.size() == 0) return absl::OkStatus();
      state.BeginItem();
      state.WriteBytes(GroupCache::KeyOf(key));
      if (forgets()) SaveTimes(key, state);
      if (follows_changes()) state.WriteBytes(key.cell(changes_cell_));
      return state.status();
    }));
    state.EndList();
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& /*out*/) override {
    if (forgets()) {
      clock_.Restore(state);
      if (state.version() > 1) horizon_ = RestoreClockTime(state);
      MoveHorizon();
    }
    while (state.NextItem()) {
      const Arena::Scope scope(state.arena());
      RETURN_IF_ERROR(keys_.MakeRoom());
      ASSIGN_OR_RETURN(const Group key, keys_.FindOrAdd(state.ReadBytes()));
      key.size() = 1;
      if (forgets()) RestoreTimes(key, state);
      if (follows_changes()) key.SetCell(changes_cell_, state.ReadBytes());
    }
    return state.status();
  }

 private:
  bool forgets() const { return settings_.time != nullptr; }
  bool follows_changes() const { return !settings_.changes.empty(); }

  void MoveHorizon() { horizon_ = std::max(horizon_, clock_.now() - settings_.lateness); }

  absl::Status Judge(Record input, Nanos time, Output& out) {
    Evaluator& evaluator = out.evaluator();
    const Evaluator::Scratch key(evaluator);
    const Evaluator::Scratch values(evaluator);
    const KeyState state = AppendKeys(settings_.by, input.value, evaluator, *key);
    if (state == KeyState::kFailed ||
        (follows_changes() &&
         AppendKeys(settings_.changes, input.value, evaluator, *values) == KeyState::kFailed))
      return out.Reject(input);
    if (state == KeyState::kBlank) {
      out.Warn("a record with a blank key was kept as it is", input.position);
      return out.Replace(input, input.value);
    }
    if (forgets() && time < horizon_) return RefuseLate(input, time, out);
    RETURN_IF_ERROR(keys_.MakeRoom());
    ASSIGN_OR_RETURN(const Group group, keys_.FindOrAdd(key->view()));
    if (Passes(group, time, values->view())) return out.Replace(input, input.value);
    out.Count(Fate::kDuplicate);
    if (sources_ != nullptr) sources_->NoteMishap();
    return absl::OkStatus();
  }

  [[gnu::cold]] absl::Status RefuseLate(Record input, Nanos time, Output& out) const {
    if (sources_ != nullptr) sources_->NoteMishap();
    if (settings_.late != OutputId::kNone) return out.Divert(settings_.late, input);
    out.evaluator().Fail(absl::StrCat(
        "the record is too late to be checked: its time is ", FormatEventTime(time),
        ", and the clock is at ", FormatEventTime(clock_.now()),
        "; if the input isn't in order, `sort` it by time first; otherwise allow more `lateness`, "
        "or name an output for such records with `late`"));
    return out.Reject(input);
  }

  // If so, the key remembers the record.
  bool Passes(Group key, Nanos time, absl::string_view values) const {
    bool repeats = std::exchange(key.size(), 1) > 0;
    if (follows_changes()) repeats = repeats && SameBytes(key.cell(changes_cell_), values);
    if (forgets()) {
      const auto times = ArrayIn<Nanos>(key.cell(0));
      const size_t nearest = CountBefore(time - settings_.within, key.cell(0));
      repeats = repeats && nearest < times.size() && times[nearest] <= time + settings_.within;
      if (!repeats) Remember(key, time);
    }
    if (follows_changes() && !repeats) key.SetCell(changes_cell_, values);
    return !repeats;
  }

  void Remember(Group key, Nanos time) const {
    if (follows_changes()) return key.SetCell(0, BytesOf(time));
    // Forgotten times go once they are half of all, so that each is moved about once.
    const size_t forgotten = key.cell(0).size() - Remembered(key).size();
    if (2 * forgotten > key.cell(0).size()) key.SpliceCell(0, 0, forgotten, "");
    const size_t place = CountBefore(time, key.cell(0)) * sizeof(Nanos);
    key.SpliceCell(0, place, place, BytesOf(time));
  }

  // The end of its cell, with the times that a record which isn't late can be near.
  absl::string_view Remembered(Group key) const {
    const absl::string_view cell = key.cell(0);
    return cell.substr(CountBefore(horizon_ - settings_.within, cell) * sizeof(Nanos));
  }

  void SaveTimes(Group key, StateWriter& state) const {
    const auto times = ArrayIn<Nanos>(Remembered(key));
    state.WriteNumber(times.size());
    for (const Nanos time : times) state.WriteTime(time);
  }

  static void RestoreTimes(Group key, StateReader& state) {
    Buffer times;
    for (uint64_t left = state.ReadNumber(); left > 0 && state.ok(); --left)
      times.Append(BytesOf(state.ReadTime()));
    state.Require(std::ranges::is_sorted(ArrayIn<Nanos>(times.view())), "times out of order");
    key.SetCell(0, times.view());
  }

  const StreamingSettings& settings_;
  const size_t changes_cell_;
  Sources* const sources_;
  Clock clock_;
  // A record before this is late. It stays if a resumed step has more `lateness`.
  Nanos horizon_ = kDawn;
  GroupCache keys_;
};

}  // namespace

bool CanStream(const v1::DedupeStep& step) {
  return step.keep() <= v1::KEEP_RULE_FIRST && !step.merge() && step.count_into().empty() &&
         step.audit().empty() && step.match() != v1::MATCH_RULE_ANY;
}

std::unique_ptr<StepPlan> PlanStreamingDedupe(const v1::DedupeStep& step, ExprList by,
                                              StepBuilder& builder) {
  StreamingSettings settings{std::move(by)};
  for (const std::string& source : step.changes())
    settings.changes.push_back(builder.Key(source, "changes"));
  builder.ScopeBy(settings.by);
  StepTraits& traits = builder.traits();
  traits.blanks_differ = traits.emits_in_place = true;
  traits.prefetch_key = traits.key;
  traits.state = settings.by.empty() ? StepTraits::State::kBounded : StepTraits::State::kPerKey;
  if (!step.within().empty()) {
    settings.time = builder.Expression(step.time(), "time");
    settings.within =
        Duration::Compile(step.within(), "within", Duration::Use::kDelay, builder).nanos;
    settings.max_ahead = CompileMaxAhead(step.max_ahead(), builder);
    settings.lateness =
        step.lateness().empty()
            ? std::max(settings.within, settings.max_ahead)
            : Duration::Compile(step.lateness(), "lateness", Duration::Use::kDelay, builder).nanos;
    settings.late = builder.NamedOutput(step.late());
    builder.FollowClock();
  }
  return builder.Plan<StreamingDedupe>(std::move(settings));
}

}  // namespace sluice
