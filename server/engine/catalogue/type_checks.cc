#include "engine/catalogue/type_checks.h"

#include <algorithm>

namespace sluice {
namespace {

bool IsSame(const std::weak_ptr<const TypeSet>& a, const std::shared_ptr<const TypeSet>& b) {
  return !a.owner_before(b) && !b.owner_before(a);
}

}  // namespace

std::vector<Problem> TypeChecks::Check(const JobTypes& types, v1::Encoding encoding,
                                       std::shared_ptr<const EnumExpressions>& enums) {
  constexpr size_t kMaxFits = 8;
  RecordTypes wanted{types.input(),
                     encoding == v1::ENCODING_MESSAGES ? types.output_or_input() : types.output(),
                     types.tables(), types.outputs()};
  if (wanted == RecordTypes()) return {};
  const auto is_wanted = [&](const Fit& fit) {
    return fit.types == wanted && IsSame(fit.sent, types.sent()) &&
           IsSame(fit.servers, types.servers());
  };
  {
    const std::lock_guard lock(mutex_);
    if (const auto fit = std::ranges::find_if(fits_, is_wanted); fit != fits_.end()) {
      enums = fit->enums;
      return {};
    }
  }
  TypeCheck check = CheckTypes(plan_, source_.get(), wanted);
  if (!check.problems.empty()) return std::move(check.problems);
  if (!check.enums.empty()) {
    const auto found = std::make_shared<EnumExpressions>();
    for (const auto& [code, type, may_be_other_text] : check.enums)
      found->Add(code, {types.FindEnum(type->full_name()), may_be_other_text});
    enums = found;
  }
  const std::lock_guard lock(mutex_);
  if (fits_.size() == kMaxFits) fits_.erase(fits_.begin());
  fits_.push_back({std::move(wanted), types.sent(), types.servers(), enums});
  return {};
}

}  // namespace sluice
