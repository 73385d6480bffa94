#pragma once

#include <string>

#include "expr/syntax/parser.h"
#include "typing/reader.h"
#include "typing/shape.h"

namespace sluice::typing {

struct ExpressionContext {
  const std::string& source;
  // What its names are fields of.
  Shape record;
  // If set, the expression is a total, whose outermost calls run over records of this shape.
  const Shape* group = nullptr;
  // A name that meets an array goes on in its elements.
  bool enters_arrays = false;
};

// What the expression gives. It tells `reader` what can't be right.
Shape ShapeOfExpression(const Syntax& syntax, const ExpressionContext& context, Reader& reader);
// The same for a lambda, which is given `argument`.
Shape ShapeOfLambda(const Syntax& lambda, const Shape& argument, const ExpressionContext& context,
                    Reader& reader);

}  // namespace sluice::typing
