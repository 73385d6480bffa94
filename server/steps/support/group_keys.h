// The `by` of `group` and `aggregate`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "steps/step_builder.h"

namespace sluice {

using NamedExpressions = google::protobuf::RepeatedPtrField<v1::NamedExpression>;

// Immutable.
class GroupKeys {
 public:
  // Unless the keys are `written` into results, they need no names.
  GroupKeys(const NamedExpressions& by, bool written, StepBuilder& builder);

  // Says how a step that groups by these runs.
  void Declare(bool sorted, StepBuilder& builder) const;

  const ExprList& parts() const { return parts_; }
  const std::vector<Path>& paths() const { return paths_; }

  // Appends the record's key to `key`, and its spelling to `note`. False if the evaluator failed.
  bool Digest(Value record, Evaluator& evaluator, std::string& key, std::string& note) const;
  // Takes that spelling from the front of `note`.
  absl::string_view TakeSpelling(absl::string_view& note) const;
  // An object with each part of a spelling at its path.
  Value Build(absl::string_view spelling, Evaluator& evaluator) const;

 private:
  ExprList parts_;
  std::vector<Path> paths_;
};

// Follows input that was declared to be sorted.
class SortedRuns {
 public:
  explicit SortedRuns(const GroupKeys& keys) : keys_(keys), ways_(keys.parts().size()) {}

  // Whether the entry, whose note starts with its spelling, starts a group. It fails if the input
  // is not sorted.
  absl::StatusOr<bool> StartsGroup(const Entry& entry, Evaluator& evaluator);

 private:
  // The way that one part of the key runs, once that has shown.
  struct Way {
    std::optional<bool> ascending;
    std::optional<bool> nulls_last;
  };

  const GroupKeys& keys_;
  std::vector<Way> ways_;
  std::optional<std::string> key_;
  std::string spelling_;
};

}  // namespace sluice
