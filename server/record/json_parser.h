#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/json_tokens.h"
#include "record/value.h"

namespace sluice {

// What is wrong with a JSON text.
struct JsonError {
  size_t offset = 0;
  std::string cause;
  bool too_deep = false;
};

// Turns JSON text into values that point into it, validating every byte. Keep one for many texts:
// it reuses its buffers. Used by one thread at a time.
class JsonParser {
 public:
  explicit JsonParser(size_t max_depth) : max_depth_(max_depth) {}

  // Parses a text that is exactly one value. If the result has failed(), see error().
  Value Parse(absl::string_view text, Arena& arena);
  // Whether the last Parse() failed, and why.
  bool failed() const { return failed_; }
  const JsonError& error() const { return error_; }

  // For a text of many values: after Start() returns true, call Next() until offset() is its size
  // or a value has failed(). Neither explains a failure; Parse() the part in doubt for that.
  bool Start(absl::string_view text);
  Value Next(Arena& arena);
  // Where the next token starts.
  size_t offset() const { return *token_; }

 private:
  enum class Expected : uint8_t {
    kValue,
    kName,
    kColon,
    kObjectEnd,
    kArrayEnd,
    kEnd,
    kEscape,
    kLess
  };

  using Token = const uint32_t*;

  // Of the parts of an array or object.
  struct Measure {
    size_t size = 0;
    size_t depth = 0;
  };

  static char Peek(absl::string_view text, Token token);
  static absl::string_view Spelling(absl::string_view text, Token token);
  // Each puts a value in `slot`, using those after it for its parts, and returns the next token, or
  // null after Fail().
  Token ParseValue(absl::string_view text, Token token, Value* slot, size_t depth,
                   Measure& measure);
  Token ParseObject(Token token, Value* slot, size_t depth);
  Token ParseArray(Token token, Value* slot, size_t depth);
  Token ParseString(absl::string_view text, Token token, Value* slot, size_t& size);
  Token ParseEscapedString(absl::string_view spelling, Token token, Value* slot);
  // For one with many fields, or repeated names.
  Value UnusualObject(std::span<const Value> parts, absl::string_view source);
  Token Fail(Expected expected, Token token);

  // In json_diagnosis.cc: the slow path, which words the error.
  void ExplainGrammar();
  void ExplainTokens(absl::string_view text, Arena& arena);

  const size_t max_depth_;
  JsonTokens tokens_;
  absl::string_view text_;
  Token token_ = nullptr;
  size_t next_backslash_ = 0;
  Arena* arena_ = nullptr;
  // The parts of the arrays and objects that are open.
  std::unique_ptr<char[]> stack_;
  size_t stack_bytes_ = 0;
  Expected expected_ = Expected::kValue;
  bool failed_ = false;
  JsonError error_;
};

}  // namespace sluice
