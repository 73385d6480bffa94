#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "expr/syntax/lexer.h"

namespace sluice {

// An expression as it was written.
struct Syntax {
  enum class Type : uint8_t {
    kKeyword,      // `text` is true, false or null.
    kNumber,       // `text` is its spelling.
    kText,         // `text` is its characters.
    kRecord,       // `$`
    kName,         // A field of the record, or a lambda's argument.
    kParam,        // `$text`
    kIndex,        // parts[0][parts[1]]. `a.b` is `a["b"]`.
    kUnary,        // `text` is `!` or `-`.
    kBinary,       // `text` is the operator. `&&`, `||` and `??` have two parts or more.
    kConditional,  // parts[0] ? parts[1] : parts[2]
    kCall,         // text(parts…)
    kLambda,       // (text, second_name) => parts[0]
    kArray,
    kObject,  // Names and values in turn. A name is kText, computed, or a kSpread without parts.
    kSpread,  // ...parts[0]
  };

  Type type;
  // The offsets of its text.
  size_t begin = 0;
  size_t end = 0;
  std::string text;
  std::vector<Syntax> parts;
  size_t depth = 1;
  PatternSpelling pattern;  // For kText that was quoted.
  std::string second_name;  // For kLambda. It may be empty.
};

// Errors are a FaultAt().
absl::StatusOr<Syntax> ParseExpression(absl::string_view source, size_t max_depth);
absl::StatusOr<Syntax> ParseLambda(absl::string_view source, size_t max_depth);

// Whether `source` is meant as a JSONPath, and can't be a plain path: `a[*].b`, `$..b`.
bool IsOnlyJsonPath(absl::string_view source);

}  // namespace sluice
