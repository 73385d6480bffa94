#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sluice {

struct Token {
  enum class Type : uint8_t { kNumber, kText, kName, kParam, kSymbol, kEnd };

  Type type;
  size_t begin;
  size_t end;
  // A text's characters, a parameter's name without its `$`, or else the token as written.
  std::string text;
};

// The tokens of an expression, the last of them kEnd. An error is a FaultAt().
absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view source);

// Whether `text` can be written bare, as a field's or a parameter's name.
bool IsName(absl::string_view text);

}  // namespace sluice
