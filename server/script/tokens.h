#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice::script {

// A word or a sign of JavaScript.
struct Token {
  enum class Kind : uint8_t {
    kName,
    kProperty,  // A name after a dot.
    kKeyword,   // One that an operand or a declaration follows, such as `return`.
    kNumber,
    kString,   // Its text has no quotes.
    kLiteral,  // A regular expression, or a template's text. What that inserts is in parentheses.
    kSign,
  };

  // Whether it is a sign or a word, and one of `words`, which are separated by spaces.
  bool Is(absl::string_view words) const;

  Kind kind = Kind::kSign;
  absl::string_view text;
  bool starts_line = false;
  // An operator may follow it.
  bool ends_operand = false;
  // The indexes of the bracket that it stands in and, for a bracket, of its counterpart.
  size_t parent = 0;
  size_t partner = 0;
};

// Whether `word` is one of `words`, which are separated by spaces.
bool IsAmong(absl::string_view word, absl::string_view words);

// The tokens of `code`, which they point into, inside a pair of parentheses. Nothing if it takes a
// parser to tell them apart, or if the code has a name that is not plain ASCII.
std::optional<std::vector<Token>> Tokenize(absl::string_view code);

}  // namespace sluice::script
