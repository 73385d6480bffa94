// The calls that run over a group of records, such as `sum(total)`: how they are written, and how
// they are told from the array functions that share their names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "expr/expr.h"

namespace sluice {

class Collation;
struct Syntax;

// One such call, compiled. Its result is read from Evaluator::totals().
struct TotalCall {
  enum class Type : uint8_t {
    kCount,
    kCountDistinct,
    kSum,
    kAvg,
    kStddev,
    kMedian,
    kPercentile,
    kMin,
    kMax,
    kMinBy,
    kMaxBy,
    kAny,
    kAll,
    kFirst,
    kLast,
    kList,
    kJoin,
    kPrevious,
    kNext,
    kRank
  };

  // Whether its result depends on where a record stands in its group.
  bool is_positional() const { return type >= Type::kPrevious; }
  bool takes_numbers() const { return type >= Type::kSum && type <= Type::kPercentile; }
  bool orders() const { return type >= Type::kMin && type <= Type::kMaxBy; }

  // Why `value` can't be its setting, or "".
  std::string FaultInSetting(Value value) const;

  Type type;
  absl::string_view code;
  // The arguments that are evaluated on each record.
  ExprList inputs;
  // The argument after those, which reads no record: a separator, a percentage or a distance.
  ExprPtr setting;
  // If it orders(): a NumericTextProbe() for its last input.
  size_t probe = 0;
  // If it is a percentile whose setting is a parameter: a probe for that being a fraction.
  std::optional<size_t> fraction_probe;
  // Its step has `skip_missing`.
  bool skips_missing = false;
  // If it is a `rank`: those by which earlier steps sort.
  std::vector<const Collation*> collations;
};

// Whether a percentile's setting is between 0 and 1, as SQL would have it.
bool IsFraction(Value setting);

// Nothing unless a total has that name.
std::optional<TotalCall::Type> FindTotal(absl::string_view name);
// How many of the arguments of `call` are inputs. An error is a FaultAt().
absl::StatusOr<size_t> CountInputs(TotalCall::Type type, const Syntax& call);
// Makes a compiled argument into what the total takes.
ExprPtr AsInputOf(TotalCall::Type type, ExprPtr argument, bool is_path);

// For a total's name where no total can stand.
std::string ExplainMisplacedTotal(TotalCall::Type type);
// "; did you mean `sum`?", or "".
std::string SuggestTotal(absl::string_view name);

// The names that one step's totals can read: its keys, and the totals before them.
class TotalScope {
 public:
  void AddKey(const std::string& name) { names_[name] = Array::kPerhaps; }
  void AddTotal(const std::string& name, const Syntax& total);

  // Nothing if `call` is that of a function. So it is if it has a lambda, or if its argument is an
  // array that a total has made.
  std::optional<TotalCall::Type> TypeOf(const Syntax& call) const;
  bool HasTotal(const Syntax& expression) const;

 private:
  // Whether an expression gives an array that belongs to the whole group.
  enum class Array : uint8_t { kNo, kPerhaps, kSurely };

  Array Classify(const Syntax& node) const;

  std::map<std::string, Array, std::less<>> names_;
};

}  // namespace sluice
