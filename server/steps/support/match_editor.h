#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "expr/jsonpath/json_path.h"
#include "expr/path.h"
#include "steps/step_builder.h"

namespace sluice {

// Changes what some paths match, in one pass over a record, for `remove` and `rewrite`. Every path
// means what it did before the first change, and a value that several match is changed once.
// Immutable once built.
//
// These steps mask data, so they must not miss any. A name that meets an array goes on in each
// element, and matches however its accents are composed. An index that meets an object names the
// field with its digits. What a path has looked into is written from what it saw: see scrubbing.h.
class MatchEditor {
 public:
  // The keys from the record to a value: names, and elements' numbers, which are binary.
  using Way = std::span<const Value>;
  // Gives what takes the place of a match, missing to remove it, or a failure.
  using Change = absl::FunctionRef<Value(Value match, Way way)>;

  // If a JSONPath never matches there is a warning. If it `may_be_absent`, that is only where a
  // record has a name like one of its own.
  void AddQuery(const std::string& source, bool may_be_absent, StepBuilder& builder);
  // For a Path, which may be absent. What lies there is not decoded.
  void AddPath(const std::string& source, StepBuilder& builder);
  bool empty() const { return targets_.empty(); }
  // If all its targets are top-level names that only the same bytes match: each with its probe.
  std::optional<std::vector<std::pair<const Path*, size_t>>> SimpleNames() const;

  // These give the changed record, or a failure.
  // Matches inside a match are changed before it.
  Value Replace(Record record, Change change, Output& out) const;
  Value Remove(Record record, Output& out) const;
  // It changes nothing, but has what it looks into written from what it saw.
  Value Scrub(Record record, Output& out) const;

  // A record error about the value that `way` leads to.
  static Value FailAt(Way way, absl::string_view cause, Evaluator& evaluator);

 private:
  class Pass;

  struct Target {
    // If this is null, it is the path.
    std::unique_ptr<const JsonPath> query;
    Path path;
    size_t probe;
    bool may_be_absent;
  };

  // What a name or an index selects.
  struct Key {
    static Key Of(Value key);

    std::string name;
    std::optional<int64_t> index;
    bool is_ascii;
  };

  // One selector of a target's segment, which is to be tried on the children of a value. It is one
  // of the first three.
  struct Stage {
    std::optional<Key> key;
    const Path::Segment* computed = nullptr;
    const jsonpath::Selector* selector = nullptr;
    uint32_t target = 0;
    // The stages of the next segment. There are none after the last.
    uint32_t next = 0;
    uint32_t next_end = 0;
    bool descends = false;
    // Its segment, or an earlier one of its target, has a wildcard, a slice, a filter or `..`.
    bool searches = false;
    // It is a name that only the same bytes match.
    bool is_simple = false;
  };

  void AddTarget(Target target, const std::vector<std::vector<Stage>>& segments,
                 StepBuilder& builder);

  std::vector<Target> targets_;
  // Those of each target in turn.
  std::vector<Stage> stages_;
  std::vector<uint32_t> first_stages_;
};

}  // namespace sluice
