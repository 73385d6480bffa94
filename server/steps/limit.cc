#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "steps/step_builder.h"
#include "store/key_numbers.h"

namespace sluice {
namespace {

struct Settings {
  uint64_t count;
  uint64_t offset;
  ExprList by;
};

class Limit final : public Step {
 public:
  Limit(const Settings& settings, const StepContext& context)
      : settings_(settings), budget_(context.resources.budget), charge_(budget_) {}

  absl::Status Push(Row row, Output& out) const override {
    std::string& key = out.NewKey();
    if (AppendKeys(settings_.by, row.record, out.evaluator(), key) == KeyState::kFailed)
      return out.Reject(row);
    return out.Hold({key, "", row.record.Json(out.arena()), row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    const size_t number = keys_.Insert(entry.key);
    if (number == seen_.size()) {
      seen_.push_back(0);
      if (charge_.Set(keys_.bytes() + seen_.capacity() * sizeof(uint64_t)))
        RETURN_IF_ERROR(budget_.Check());
    }
    const uint64_t earlier = seen_[number]++;
    const bool kept = earlier >= settings_.offset && earlier - settings_.offset < settings_.count;
    out.Count(kept ? Fate::kUsed : Fate::kFiltered);
    return kept ? out.EmitJson(entry.json, entry.position) : absl::OkStatus();
  }

 private:
  const Settings& settings_;
  Budget& budget_;
  Charge charge_;
  KeyNumbers keys_;
  std::vector<uint64_t> seen_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildLimit(const v1::LimitStep& step, StepBuilder& builder) {
  builder.Require(step.has_count() || step.offset() > 0, "count");
  Settings settings{step.has_count() ? step.count() : UINT64_MAX, step.offset(),
                    builder.Expressions(step.by())};
  builder.Sequential(PartsOf(settings.by), /*gathers=*/false);
  return PlanOf<Limit>(std::move(settings));
}

}  // namespace sluice
