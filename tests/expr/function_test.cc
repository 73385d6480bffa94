#include "expr/function.h"

#include <gtest/gtest.h>

#include "expr/compiler.h"

namespace sluice {
namespace {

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
      for (const Function::Example& example : function.examples) {
        const auto expr = CompileExpression(example.expression, {limits, arena, params, footprint});
        ASSERT_TRUE(expr.ok()) << example.expression << ": " << expr.status().message();
        EXPECT_EQ((*expr)->Eval(Value::Object({}, arena), evaluator).ToJson(),
                  evaluator.parser().Parse(example.json, arena).ToJson())
            << example.expression << ": " << evaluator.cause();
      }
    }
  }
}

}  // namespace
}  // namespace sluice
