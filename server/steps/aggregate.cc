#include <utility>
#include <vector>

#include "base/prefetch.h"
#include "base/status_macros.h"
#include "steps/step_builder.h"
#include "steps/support/group_keys.h"
#include "steps/support/totals.h"
#include "store/grouper.h"

namespace sluice {
namespace {

struct Settings {
  GroupKeys keys;
  Totals totals;
  // Groups come one after another: the input is sorted, or there is no key.
  bool in_runs;
};

class Aggregate final : public Step {
 public:
  Aggregate(const Settings& settings, const StepContext& context)
      : settings_(settings),
        folds_(!settings.totals.grows()),
        budget_(context.resources.budget),
        charge_(budget_),
        grouper_(context.resources),
        runs_(settings.keys),
        accumulators_(settings.totals, context.resources) {}

  absl::Status Push(Row row, Output& out) const override {
    std::string& key = out.NewKey();
    std::string& note = out.NewNote();
    if (!settings_.keys.Digest(row.record, out.evaluator(), key, note) ||
        !settings_.totals.Digest(row, out, note)) {
      return out.Reject(row);
    }
    return out.Hold({.key = key, .note = note, .position = row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    if (settings_.in_runs) {
      ASSIGN_OR_RETURN(const bool starts_group, runs_.StartsGroup(entry, out.evaluator()));
      return AddToRun(entry, starts_group, out);
    }
    const std::optional<size_t> number = folds_ ? grouper_.Number(entry.key) : std::nullopt;
    return number ? Fold(*number, entry, out) : grouper_.Add(entry);
  }

  void Foresee(absl::string_view key) override {
    const std::optional<size_t> number = grouper_.Foresee(key);
    if (!number || *number >= groups_.size()) return;
    Prefetch(&groups_[*number].members);
    accumulators_.Foresee(*number);
  }

  absl::Status Finish(Output& out) override {
    if (groups_.empty() && settings_.keys.parts().empty()) AddGroup("", 0);
    RETURN_IF_ERROR(EmitGroups(out));
    RETURN_IF_ERROR(grouper_.Drain(
        [&](const Entry& entry, bool starts_group) { return AddToRun(entry, starts_group, out); }));
    accumulators_.WarnOfNumericText(out);
    return EmitGroups(out);
  }

 private:
  struct Group {
    absl::string_view spelling;
    int64_t position;
    uint64_t members = 0;
  };

  void AddGroup(absl::string_view spelling, int64_t position) {
    groups_.push_back({spellings_.Copy(spelling), position});
    accumulators_.AddGroup();
  }

  absl::Status Fold(size_t number, const Entry& entry, Output& out) {
    absl::string_view note = entry.note;
    const absl::string_view spelling = settings_.keys.TakeSpelling(note);
    if (number == groups_.size()) AddGroup(spelling, entry.position);
    ++groups_[number].members;
    RETURN_IF_ERROR(accumulators_.Add(number, note, out.evaluator()));
    const size_t bytes =
        accumulators_.bytes() + spellings_.bytes() + groups_.capacity() * sizeof(Group);
    return charge_.Set(bytes) ? budget_.Check() : absl::OkStatus();
  }

  absl::Status AddToRun(const Entry& entry, bool starts_group, Output& out) {
    if (starts_group) RETURN_IF_ERROR(EmitGroups(out));
    return Fold(0, entry, out);
  }

  // Emits the groups at hand, and forgets them.
  absl::Status EmitGroups(Output& out) {
    for (size_t number = 0; number < groups_.size(); ++number) {
      const Arena::Scope scope(out.arena());
      const Group& group = groups_[number];
      const Value keys = settings_.keys.Build(group.spelling, out.evaluator());
      const Value result = accumulators_.Result(number, keys, out.evaluator());
      if (result.failed()) {
        RETURN_IF_ERROR(out.RejectAll({keys, group.position}, group.members));
        continue;
      }
      out.Count(Fate::kUsed, group.members);
      RETURN_IF_ERROR(out.Emit({result, group.position}));
    }
    std::vector<Group>().swap(groups_);
    accumulators_.Clear();
    spellings_.Release();
    charge_.Set(0);
    return absl::OkStatus();
  }

  const Settings& settings_;
  // Whether many groups' totals are kept at once. If not, their inputs wait in the grouper.
  const bool folds_;
  Budget& budget_;
  Charge charge_;
  Grouper grouper_;
  SortedRuns runs_;
  std::vector<Group> groups_;
  Arena spellings_;
  Accumulators accumulators_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildAggregate(const v1::AggregateStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty() || !step.by().empty(), "totals");
  GroupKeys keys(step.by(), /*written=*/true, builder);
  Totals totals(step.totals(), keys.paths(),
                step.skip_missing() ? Totals::Gaps::kSkip : Totals::Gaps::kFail, builder);
  keys.Declare(step.sorted(), builder);
  return PlanOf<Aggregate>(
      Settings{std::move(keys), std::move(totals), step.sorted() || step.by().empty()});
}

}  // namespace sluice
