#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "steps/step_builder.h"
#include "steps/support/group_keys.h"
#include "steps/totals/totals.h"

namespace sluice {

// Compiles the expressions of one step that may have totals, and collects their calls.
class TotalsCompiler {
 public:
  // What an expression is evaluated for.
  enum class Reach : uint8_t {
    kGroup,    // A whole group. Outside its calls it reads only the names that were added.
    kEarlier,  // A record, whose calls cover its key's records so far.
    kAround,   // A record, whose calls cover all of those.
  };

  TotalsCompiler(StepBuilder& builder, Reach reach) : builder_(builder), reach_(reach) {}

  StepBuilder& builder() const { return builder_; }

  // Whether the expression has a call over the group. False if it can't be parsed.
  bool HasTotal(const std::string& source) const;

  void AddKey(const Path& path);
  // Later expressions can read its result at `path`, unless that is the root.
  ExprPtr Compile(const std::string& source, const Path& path = {});

  // Whether the last expression reads the record or its other fields, outside its totals.
  bool reads_fields() const { return reads_fields_; }

  // Call it last.
  Totals Finish(Gaps gaps) { return {std::move(calls_), gaps}; }

 private:
  StepBuilder& builder_;
  const Reach reach_;
  bool reads_fields_ = false;
  std::vector<TotalCall> calls_;
  std::vector<std::string> names_;
  TotalScope scope_{AllTotals()};
};

// Fields whose expressions read the results of totals. Immutable.
class TotalFields {
 public:
  // For a new record that has `keys` already.
  TotalFields(const NamedExpressions& totals, std::vector<Path> keys, TotalsCompiler& compiler);
  // For the step's own input.
  TotalFields(const NamedExpressions& set, TotalsCompiler& compiler);

  // The results are the evaluator's totals(). Each field sees those before it. It may fail.
  Value WriteInto(Value object, Evaluator& evaluator) const;

  // If each has a name of its own at the top: their columns. Otherwise it is empty.
  std::span<const FieldColumn> columns() const {
    return columns_.size() == fields_.size() ? std::span(columns_) : std::span<FieldColumn>();
  }
  // The same, if they also read nothing but totals.
  std::span<const FieldColumn> flat_columns() const {
    return is_flat_ ? columns() : std::span<FieldColumn>();
  }
  // The value of one of those, which may be binary or have failed.
  Value FlatValue(size_t index, Evaluator& evaluator) const {
    return fields_[index].second->Compute({}, evaluator);
  }

 private:
  void Add(const v1::NamedExpression& field, const Path& path, TotalsCompiler& compiler);

  std::vector<std::pair<Path, ExprPtr>> fields_;
  std::vector<FieldColumn> columns_;
  bool is_flat_ = true;
};

// Writes totals over `records` into the flow's record.
void FollowTotals(const NamedExpressions& totals, const Shape& records, Flow& flow);

}  // namespace sluice
