#include "expr/row_expressions.h"

#include <algorithm>
#include <utility>

#include "expr/compiler.h"
#include "expr/syntax/lexer.h"

namespace sluice {

RowExpressions::Runner::Runner(const RowExpressions& source, const Limits& limits,
                               const Cancellation& cancellation)
    : evaluator_(limits, cancellation, bindings_) {
  for (const std::string& json : source.param_json)
    bindings_.params.push_back(evaluator_.parser().Parse(json, evaluator_.arena()));
  // An index serves any pipeline, so it can't tell which of them are secret.
  bindings_.secrets = Secrets({.may_be_any_param = true}, bindings_.params);
  size_t footprint = 0;
  for (const std::string& code : source.codes) {
    absl::StatusOr<ExprPtr> part =
        CompileExpression(code, {limits, evaluator_.arena(), source.param_names, footprint});
    if (!part.ok()) evaluator_.Abort(part.status());
    if (part.ok()) parts_.push_back(*std::move(part));
  }
}

RowExpressions RowExpressions::Bind(std::vector<std::string> codes,
                                    const std::vector<std::string>& names,
                                    std::span<const Value> values) {
  RowExpressions bound{std::move(codes)};
  for (const std::string& code : bound.codes) {
    for (const Token& token : Tokenize(code).value_or(std::vector<Token>())) {
      if (token.type != Token::Type::kParam ||
          std::ranges::count(bound.param_names, token.text) > 0)
        continue;
      bound.param_names.push_back(token.text);
      bound.param_json.push_back(
          values[std::ranges::find(names, token.text) - names.begin()].ToJson());
    }
  }
  return bound;
}

}  // namespace sluice
