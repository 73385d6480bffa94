#pragma once

#include <span>
#include <vector>

#include "expr/path.h"
#include "steps/support/expected_field.h"

namespace sluice {

// The `rename` of a map. Every old path means what it did before any field moved. A field that
// stays in its object keeps its place. Immutable once built.
class Renames {
 public:
  struct Rename {
    ExpectedField from;
    Path to;
    bool keeps_place;
  };

  std::span<const Rename> all() const { return renames_; }
  void Add(ExpectedField from, Path to);

  // The changed record, or a failure.
  Value Apply(Value record, Evaluator& evaluator) const {
    return renames_.empty() ? record : ApplyAll(record, evaluator);
  }

 private:
  Value ApplyAll(Value record, Evaluator& evaluator) const;
  // The usual case, in one pass. Missing if two fields would share a name.
  Value ApplyToNames(Value record, Evaluator& evaluator) const;

  std::vector<Rename> renames_;
  bool has_only_names_ = true;
};

void FollowRenames(const google::protobuf::RepeatedPtrField<v1::NamedPath>& renames, Flow& flow);

}  // namespace sluice
