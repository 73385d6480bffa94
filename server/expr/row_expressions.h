#pragma once

#include <span>
#include <string>
#include <vector>

#include "expr/expr.h"

namespace sluice {

// Expressions on a table's rows, with the parameters that they read. An index may outlive the plan
// that asked for it, so this holds all that their results depend on. It both identifies an index
// and is all that building one may use.
struct RowExpressions {
  // They, ready to run on one thread. They must outlive it.
  class Runner {
   public:
    // If they can't run, the evaluator has aborted.
    Runner(const RowExpressions& source, const Limits& limits, const Cancellation& cancellation);

    Evaluator& evaluator() { return evaluator_; }
    const ExprList& parts() const { return parts_; }

   private:
    Bindings bindings_;
    Evaluator evaluator_;
    ExprList parts_;
  };

  // Takes from `names` and `values` the parameters that `codes` read.
  static RowExpressions Bind(std::vector<std::string> codes, const std::vector<std::string>& names,
                             std::span<const Value> values);

  bool operator==(const RowExpressions&) const = default;

  std::vector<std::string> codes;
  std::vector<std::string> param_names;
  std::vector<std::string> param_json;
};

}  // namespace sluice
