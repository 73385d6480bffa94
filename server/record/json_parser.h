#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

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

  char Peek() const { return *token_ < text_.size() ? text_[*token_] : '\0'; }
  absl::string_view Token() const;
  bool ParseValue(size_t depth, Value& out);
  bool ParseObject(size_t depth, Value& out);
  bool ParseArray(size_t depth, Value& out);
  bool ParseString(Value& out);
  bool ParseEscapedString(absl::string_view token, Value& out);
  bool Fail(Expected expected);

  // In json_diagnosis.cc: the slow path, which words the error.
  void ExplainGrammar();
  void ExplainTokens(absl::string_view text, Arena& arena);

  const size_t max_depth_;
  JsonTokens tokens_;
  absl::string_view text_;
  const uint32_t* token_ = nullptr;
  size_t next_backslash_ = 0;
  Arena* arena_ = nullptr;
  // The parts of the arrays and objects that are open.
  std::vector<Value> items_;
  std::vector<Field> fields_;
  std::string unescaped_;
  Expected expected_ = Expected::kValue;
  bool failed_ = false;
  JsonError error_;
};

}  // namespace sluice
