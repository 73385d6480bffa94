// The calls that run over a group of records, such as `sum(total)`: how they are written, and how
// they are told from the array functions that share their names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "expr/expr.h"
#include "expr/function.h"

namespace sluice {

class Collation;
class RunningTotal;
struct Share;
struct Syntax;

// A kind of total. Each has an entry in its family's file, in steps/totals/.
struct Total {
  // What it does with its last input. Any before that are only kept.
  enum class Takes : uint8_t {
    kAnything,  // It only keeps it.
    kPresence,  // It asks only whether that is null, or a comparison that is false.
    kTruth,     // A condition, which reaches it as null unless it is true.
    kUntruth,   // The same, unless it is false.
    kValues,    // It reads all of it.
    kNumbers,
    kOrdered,
  };
  // The argument after its inputs, which reads no record.
  enum class Setting : uint8_t { kNone, kSeparator, kPercentage, kDistance };
  // The records that a result covers. Unless that is the group, it depends on a record's place.
  enum class Covers : uint8_t { kGroup, kEarlier, kLater };

  absl::string_view name() const { return form.substr(0, form.find('(')); }

  // "percentile(x, p)". An argument that ends with `?` may be left out.
  absl::string_view form;
  // An Accumulator, if it covers the group.
  std::unique_ptr<const RunningTotal> (*make)(const Share& share);
  Takes takes;
  Gives gives;
  bool is_never_null = false;
  Setting setting = Setting::kNone;
  Covers covers = Covers::kGroup;
  // If set, the message for a call with too few or too many arguments.
  absl::string_view misuse;
  // An array's `length`, `distinct` or `map` does the like.
  bool has_likeness = false;
};

// One call of a total, compiled. Its result is read from Evaluator::totals().
struct TotalCall {
  bool is_positional() const { return total->covers != Total::Covers::kGroup; }
  bool takes_numbers() const { return total->takes == Total::Takes::kNumbers; }
  bool orders() const { return total->takes == Total::Takes::kOrdered; }

  // Why `value` can't be its setting, or "".
  std::string FaultInSetting(Value value) const;

  const Total* total;
  absl::string_view code;
  // The arguments that are evaluated on each record.
  ExprList inputs;
  // Null if it has none.
  ExprPtr setting;
  // If it orders(): a NumericTextProbe() for its last input.
  size_t probe = 0;
  // If it is a percentile whose setting is a parameter: a probe for that being a fraction.
  std::optional<size_t> fraction_probe;
  // Its step has `skip_missing`.
  bool skips_missing = false;
  // Those by which earlier steps sort.
  std::vector<const Collation*> collations;
};

// Whether a percentile's setting is between 0 and 1, as SQL would have it.
bool IsFraction(Value setting);

// Null unless a total has that name.
const Total* FindTotal(std::span<const Total> known, absl::string_view name);
// How many of the arguments of `call` are inputs. An error is a FaultAt().
absl::StatusOr<size_t> CountInputs(const Total& total, const Syntax& call);
// Makes a compiled argument into what the total takes.
ExprPtr AsInputOf(const Total& total, ExprPtr argument, bool is_path);

// For a total's name where no total can stand.
std::string ExplainMisplacedTotal(const Total& total);
// "; did you mean `sum`?", or "".
std::string SuggestTotal(std::span<const Total> known, absl::string_view name);

// The names that one step's totals can read: its keys, and the totals before them.
class TotalScope {
 public:
  explicit TotalScope(std::span<const Total> known) : known_(known) {}

  void AddKey(const std::string& name) { names_[name] = Array::kPerhaps; }
  void AddTotal(const std::string& name, const Syntax& total);

  // Null if `call` is that of a function. So it is if it has a lambda, or if its argument is an
  // array that a total has made.
  const Total* TotalOf(const Syntax& call) const;
  bool HasTotal(const Syntax& expression) const;

 private:
  // Whether an expression gives an array that belongs to the whole group.
  enum class Array : uint8_t { kNo, kPerhaps, kSurely };

  Array Classify(const Syntax& node) const;

  std::span<const Total> known_;
  std::map<std::string, Array, std::less<>> names_;
};

}  // namespace sluice
