#pragma once

#include <span>
#include <vector>

#include "steps/step_builder.h"

namespace sluice {

using NamedExpressions = google::protobuf::RepeatedPtrField<v1::NamedExpression>;

// The `by` of `group` and `aggregate`. Immutable.
class GroupKeys {
 public:
  // Unless the keys are `written` into results, they need no names. With a window, the paths
  // start with those of its bounds, which have no parts.
  GroupKeys(const NamedExpressions& by, bool written, StepBuilder& builder,
            bool has_window = false);

  const ExprList& parts() const { return parts_; }
  const std::vector<Path>& paths() const { return paths_; }

  // An object with each part of a key at its path.
  Value Build(std::span<const Value> key, Evaluator& evaluator) const;

 private:
  ExprList parts_;
  std::vector<Path> paths_;
  bool has_only_names_ = true;
};

// Makes the flow's record the object that GroupKeys::Build() gives. `window` may be null.
void FollowKeys(const NamedExpressions& by, const v1::Window* window, Flow& flow);

}  // namespace sluice
