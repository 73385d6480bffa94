#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "steps/operators/sort_operator.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct SortSettings {
  std::vector<SortKey> keys;
  std::vector<std::unique_ptr<const Collation>> collations;
};

}  // namespace

std::unique_ptr<StepPlan> BuildSort(const v1::SortStep& step, StepBuilder& builder) {
  builder.Require(!step.by().empty(), "by");
  SortSettings settings;
  StepTraits& traits = builder.traits();
  for (const v1::SortKey& message : step.by()) {
    SortKey key{builder.Key(message.key(), "key"),
                {.descending = message.descending() || step.descending(),
                 .nulls_first = message.nulls_first() || step.nulls_first(),
                 .natural = message.natural() || step.natural(),
                 .numbers_enums = true}};
    const std::string& locale = message.locale().empty() ? step.locale() : message.locale();
    if (!locale.empty()) {
      key.order.collation =
          settings.collations.emplace_back(Collation::For(locale, key.order.natural)).get();
      builder.collations().push_back(key.order.collation);
      if (key.order.collation == nullptr) {
        builder.Refuse(&locale, absl::StrCat("unknown locale ", Code(locale),
                                             "; write one such as `de` or `sv-SE`"));
      }
    } else if (!key.order.natural) {
      key.probe = builder.AddProbe(NumericTextProbe(key.expr->code()));
    }
    traits.key.push_back(key.expr.get());
    traits.key_orders.push_back(key.order);
    settings.keys.push_back(std::move(key));
  }
  traits.scope = StepTraits::Scope::kRanged;
  traits.gathers = traits.can_omit_results = traits.keeps_every_record = true;
  traits.state = StepTraits::State::kPerRecord;
  return PlanOf(std::move(settings), [](const SortSettings& own, const StepContext& context) {
    return NewSortOperator(own.keys, context);
  });
}

}  // namespace sluice
