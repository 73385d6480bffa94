#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sluice {

// How a quoted text reads as a pattern or a replacement, where `\b` and every backslash that starts
// none of JSON's escapes stay as they are.
struct PatternSpelling {
  std::string text;
  // The offset of the first backslash that starts no escape, and is wrong in any other text.
  std::optional<size_t> stray_backslash;
};

struct Token {
  enum class Type : uint8_t { kNumber, kText, kName, kParam, kSymbol, kEnd };

  Type type;
  size_t begin;
  size_t end;
  // A text's characters, a parameter's name without its `$`, or else the token as written.
  std::string text;
  PatternSpelling pattern;  // For kText.
};

// The tokens of an expression, the last of them kEnd. An error is a FaultAt().
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view source);

// Whether `text` can be written bare, as a field's or a parameter's name.
bool IsName(absl::string_view text);

}  // namespace sluice
