#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/json/json_scanner.h"
#include "record/json/json_tokens.h"
#include "record/json/line_reader.h"
#include "record/value.h"

namespace sluice {

// What is wrong with a JSON text.
struct JsonError {
  size_t offset = 0;
  std::string cause;
  bool too_deep = false;
};

// Turns JSON text into values that point into it, validating every byte. It tries a JsonScanner,
// and where that fails it goes the plain way, which takes any JSON and explains any error. Keep one
// for many texts. Used by one thread at a time.
class JsonParser {
 public:
  explicit JsonParser(size_t max_depth) : max_depth_(max_depth), scanner_(max_depth) {}

  // Parses a text that is exactly one value. If the result has failed(), see error(). `reads` is as
  // in JsonScanner::Next().
  Value Parse(absl::string_view text, Arena& arena, const FieldSet& reads = FieldSet::Whole()) {
    const Value value = scanner_.Scan(text, reads, arena);
    failed_ = false;
    return value.failed() ? ParsePlainly(text, arena) : value;
  }
  Value ParsePlainly(absl::string_view text, Arena& arena);
  // Whether the last of those failed, and why.
  bool failed() const { return failed_; }
  const JsonError& error() const { return error_; }

  // For a text of many values. Parse() interrupts it.
  JsonScanner& scanner() { return scanner_; }
  LineReader& lines() {
    if (lines_ == nullptr) lines_ = std::make_unique<LineReader>(scanner_);
    return *lines_;
  }
  // Nothing that lines() has read may be in use.
  void ForgetLines() { lines_ = nullptr; }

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

  bool Start(absl::string_view text);
  // Where the next token starts.
  size_t offset() const { return *token_; }
  char Peek() const { return offset() < text_.size() ? text_[offset()] : '\0'; }
  bool Take(char punctuation);
  // All that stands between the token's start and the next one's, less whitespace.
  absl::string_view Spelling() const;

  // Each moves past its value, or fails.
  Value ParseValue(size_t depth, Arena& arena);
  Value ParseObject(size_t depth, Arena& arena);
  Value ParseArray(size_t depth, Arena& arena);
  Value ParseString(Arena& arena);
  Value Fail(Expected expected);

  // In json_diagnosis.cc, which words the error.
  void ExplainGrammar();
  void ExplainTokens(absl::string_view text, Arena& arena);

  const size_t max_depth_;
  JsonScanner scanner_;
  std::unique_ptr<LineReader> lines_;
  JsonTokens tokens_;
  absl::string_view text_;
  const uint32_t* token_ = nullptr;
  size_t bad_escape_ = 0;
  Expected expected_ = Expected::kValue;
  bool failed_ = false;
  JsonError error_;
};

}  // namespace sluice
