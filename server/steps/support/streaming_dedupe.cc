#include "steps/support/streaming_dedupe.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/status_macros.h"
#include "steps/windows/clock.h"
#include "store/group_cache.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

struct StreamingSettings {
  ExprList by;
  ExprList changes;
  // Null without `within`.
  ExprPtr time;
  Nanos within = 0;
};

// A key's group has the size 1 once a record has passed. With `within`, its first cell has the
// times of those that passed, in order; with `changes`, its last has the key of those expressions.
class StreamingDedupe final : public OrderedStep {
 public:
  StreamingDedupe(const StreamingSettings& settings, const StepContext& context)
      : settings_(settings),
        changes_cell_(forgets() ? 1 : 0),
        keys_({.cells = changes_cell_ + (follows_changes() ? 1 : 0)}, context.resources,
              forgets() ? GroupCache::Expiry([this](Group key) { return TimesOf(key).empty(); })
                        : nullptr) {}

  void Prefetch(std::span<const Value> records, Output& out) const override {
    if (keys_.is_large()) PrefetchKeys(settings_.by, records, out.evaluator(), keys_);
  }

  absl::Status Push(Record input, Output& out) override {
    if (!forgets()) return Judge(input, 0, out);
    const std::optional<Nanos> time = ReadEventTime(*settings_.time, input.value, out.evaluator());
    if (!time) return out.Reject(input);
    RETURN_IF_ERROR(Judge(input, *time, out));
    clock_.See(*time);
    return absl::OkStatus();
  }

  absl::Status Checkpoint(std::optional<Nanos> clock, Output& /*out*/) override {
    if (clock) clock_.Advance(*clock);
    return absl::OkStatus();
  }

  bool Restart() override { return !forgets() && keys_.Clear(); }

  absl::Status Save(StateWriter& state) override {
    if (forgets()) clock_.Save(state);
    RETURN_IF_ERROR(keys_.ForEach([&](Group key) {
      if (key.size() == 0) return absl::OkStatus();
      state.BeginItem();
      state.WriteBytes(GroupCache::KeyOf(key));
      if (forgets()) SaveTimes(TimesOf(key), state);
      if (follows_changes()) state.WriteBytes(key.cell(changes_cell_));
      return state.status();
    }));
    state.EndList();
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& /*out*/) override {
    if (forgets()) clock_.Restore(state);
    while (state.NextItem()) {
      const Arena::Scope scope(state.arena());
      RETURN_IF_ERROR(keys_.MakeRoom());
      ASSIGN_OR_RETURN(const Group key, keys_.FindOrAdd(state.ReadBytes()));
      key.size() = 1;
      if (forgets()) SetTimes(key, RestoreTimes(state));
      if (follows_changes()) key.SetCell(changes_cell_, state.ReadBytes());
    }
    return state.status();
  }

 private:
  // A key has more than one time only if some lie ahead of the clock, which takes wrong stamps.
  static constexpr size_t kMostTimes = 8;
  using Times = absl::InlinedVector<Nanos, kMostTimes + 1>;

  bool forgets() const { return settings_.time != nullptr; }
  bool follows_changes() const { return !settings_.changes.empty(); }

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
    RETURN_IF_ERROR(keys_.MakeRoom());
    ASSIGN_OR_RETURN(const Group group, keys_.FindOrAdd(key->view()));
    if (Passes(group, time, values->view())) return out.Replace(input, input.value);
    out.Count(Fate::kDuplicate);
    return absl::OkStatus();
  }

  // If so, the key remembers the record.
  bool Passes(Group key, Nanos time, absl::string_view values) const {
    bool repeats = std::exchange(key.size(), 1) > 0;
    if (follows_changes()) repeats = repeats && SameBytes(key.cell(changes_cell_), values);
    if (forgets()) {
      Times times = TimesOf(key);
      repeats = repeats && std::ranges::any_of(times, [&](Nanos kept) {
                  return time >= kept - settings_.within && time <= kept + settings_.within;
                });
      if (repeats) return false;
      if (follows_changes()) times.clear();
      times.insert(std::ranges::upper_bound(times, time), time);
      if (times.size() > kMostTimes) times.pop_back();
      SetTimes(key, times);
    }
    if (follows_changes() && !repeats) key.SetCell(changes_cell_, values);
    return !repeats;
  }

  // Those that are not forgotten.
  Times TimesOf(Group key) const {
    Times times;
    for (absl::string_view cell = key.cell(0); !cell.empty(); cell.remove_prefix(sizeof(Nanos))) {
      const auto kept = LoadAt<Nanos>(cell.data());
      if (clock_.now() <= kept + settings_.within) times.push_back(kept);
    }
    return times;
  }

  static void SetTimes(Group key, const Times& times) {
    key.SetCell(0, {reinterpret_cast<const char*>(times.data()), times.size() * sizeof(Nanos)});
  }

  static void SaveTimes(const Times& times, StateWriter& state) {
    state.WriteNumber(times.size());
    for (const Nanos time : times) state.WriteTime(time);
  }

  static Times RestoreTimes(StateReader& state) {
    Times times(state.ReadNumber(kMostTimes));
    for (Nanos& time : times) time = state.ReadTime();
    state.Require(std::ranges::is_sorted(times), "times out of order");
    return times;
  }

  const StreamingSettings& settings_;
  const size_t changes_cell_;
  Clock clock_;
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
    builder.FollowClock();
  }
  return builder.Plan<StreamingDedupe>(std::move(settings));
}

}  // namespace sluice
