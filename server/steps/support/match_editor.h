#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "expr/json_path.h"
#include "expr/path.h"
#include "steps/step_builder.h"

namespace sluice {

// Changes what some JSONPaths match, in one pass over a record. Every path means what it did before
// the first change, and a value that several match is changed once. Immutable once built.
//
// A scrub must not miss what old descriptors hide. So from a path's first wildcard, filter or `..`
// on, each message that it looks into loses its unknown fields, with a warning, and one that can't
// be decoded is a record error.
class MatchEditor {
 public:
  // The keys from the record to a value: names, and elements' numbers, which are binary.
  using Way = std::span<const Value>;
  // Gives what takes the place of a match, missing to remove it, or a failure.
  using Change = absl::FunctionRef<Value(Value match, Way way)>;

  // If the path never matches there is a warning. If it `may_be_absent`, that is only where a
  // record has a name like one of its own.
  void Add(const std::string& source, bool may_be_absent, StepBuilder& builder);
  bool empty() const { return queries_.empty(); }

  // These give the changed record, or a failure.
  // Matches inside a match are changed before it.
  Value Replace(Record record, Change change, Output& out) const;
  // Also removes what lies at `places`, which are Resolved().
  Value Remove(Record record, std::vector<Path>& places, Output& out) const;

  // A record error about the value that `way` leads to.
  static Value FailAt(Way way, absl::string_view cause, Evaluator& evaluator);

 private:
  class Pass;

  struct Query {
    std::unique_ptr<const JsonPath> path;
    size_t probe;
    bool may_be_absent;
  };

  // A segment of a query, which is to be tried on the children of a value.
  struct Stage {
    const jsonpath::Segment* segment;
    // The segment's one selector, if that is a name. Else missing.
    Value name;
    uint32_t query;
    bool descends;
    bool is_last;
    // It, or an earlier one of its query, has a wildcard, a filter or `..`.
    bool searches;
  };

  std::vector<Query> queries_;
  // Those of each query in turn.
  std::vector<Stage> stages_;
  std::vector<uint32_t> first_stages_;
};

}  // namespace sluice
