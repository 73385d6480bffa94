#include "expr/function.h"

#include <gtest/gtest.h>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "expr/compiler.h"

namespace sluice {
namespace {

bool MayBeGiven(Gives gives, Value result) {
  using enum Gives;
  if (result.is_nullish()) return true;
  if (gives == kText) return result.is_text();
  if (gives == kNumber) return result.is_number();
  if (gives == kBoolean) return result.is_bool();
  if (gives == kObject) return result.is_object();
  return result.is_array() || (gives != kArray && gives != kTexts && gives != kResults);
}

TEST(FunctionTest, EveryExampleHolds) {
  const Limits limits;
  const Cancellation cancellation;
  Evaluator evaluator(limits, cancellation);
  Arena arena;
  size_t footprint = 0;
  const std::vector<std::string> params;
  for (const FunctionFamily& family : FunctionFamilies()) {
    for (const Function& function : family.functions) {
      EXPECT_FALSE(function.examples.empty()) << function.signature;
      const absl::string_view name = function.form().substr(0, function.form().find('('));
      for (const Function::Example& example : function.examples) {
        const auto expr = CompileExpression(example.expression, {limits, arena, params, footprint});
        ASSERT_TRUE(expr.ok()) << example.expression << ": " << expr.status().message();
        const Value result = (*expr)->Eval(Value::Object({}, arena), evaluator);
        if (absl::StartsWith(example.expression, absl::StrCat(name, "(")) &&
            absl::EndsWith(example.expression, ")"))
          EXPECT_TRUE(MayBeGiven(FindFunction(name)->gives, result)) << example.expression;
        EXPECT_EQ(result.ToJson(), evaluator.parser().Parse(example.json, arena).ToJson())
            << example.expression << ": " << evaluator.cause();
      }
    }
  }
}

}  // namespace
}  // namespace sluice
