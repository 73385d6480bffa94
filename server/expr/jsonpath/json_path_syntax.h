// A JSONPath query (RFC 9535) as it was written.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice::jsonpath {

struct Term;

struct Selector {
  enum class Type : uint8_t { kName, kWildcard, kIndex, kSlice, kFilter };

  // For a slice of an array of `size` elements: its first index, and the one that it stops before.
  std::pair<int64_t, int64_t> Bounds(int64_t size) const;
  // For an index or a slice: whether it selects that element.
  bool Covers(int64_t index, int64_t size) const;

  Type type;
  std::string name;
  std::optional<int64_t> start;  // Also an index.
  std::optional<int64_t> end;
  int64_t step = 1;
  std::unique_ptr<const Term> filter;
};

struct Segment {
  bool descends = false;
  std::vector<Selector> selectors;
};

struct Query {
  // Whether it matches one value at most.
  bool is_singular() const;

  bool from_root = true;  // Else from the value that a filter is looking at.
  std::vector<Segment> segments;
};

// A part of a filter.
struct Term {
  enum class Type : uint8_t {
    // These give a value. A query is also a test, of whether it matches.
    kLiteral,
    kQuery,
    kLength,
    kCount,
    kValue,
    // These are tests.
    kMatch,
    kSearch,
    kNot,
    kAnd,
    kOr,
    kEqual,
    kLess,
    kLessOrEqual,
  };

  Type type;
  Value literal;
  Query query;
  std::vector<Term> operands;
  // For kMatch and kSearch with a literal pattern.
  std::unique_ptr<const Prepared> regex;
};

// Reads a query, or its short form without `$.`. Literals go into `arena`. An error is a FaultAt().
absl::StatusOr<Query> Parse(absl::string_view text, const Limits& limits, Arena& arena);

}  // namespace sluice::jsonpath
