#include "record/json_parser.h"

#include "record/fields.h"
#include "record/json_text.h"

namespace sluice {

Value JsonParser::Parse(absl::string_view text, Arena& arena) {
  failed_ = true;
  if (!Start(text)) {
    ExplainTokens(text, arena);
    return Value::Error();
  }
  const Value value = Next(arena);
  failed_ = value.failed() || (offset() < text.size() && !Fail(Expected::kEnd));
  if (!failed_) return value;
  ExplainGrammar();
  return Value::Error();
}

bool JsonParser::Start(absl::string_view text) {
  text_ = text;
  token_ = tokens_.Find(text);
  next_backslash_ = text.find('\\');
  return token_ != nullptr;
}

Value JsonParser::Next(Arena& arena) {
  arena_ = &arena;
  items_.clear();
  fields_.clear();
  Value value;
  return ParseValue(0, value) ? value : Value::Error();
}

// All that stands between this token's start and the next one's, less whitespace.
inline absl::string_view JsonParser::Token() const {
  const char* begin = text_.data() + token_[0];
  const char* end = text_.data() + token_[1];
  while (end[-1] <= ' ' && IsJsonSpace(end[-1])) --end;
  return {begin, static_cast<size_t>(end - begin)};
}

inline bool JsonParser::ParseString(Value& out) {
  const absl::string_view token = Token();
  if (next_backslash_ < token_[1]) return ParseEscapedString(token, out);
  out = Value::PlainText({token.data() + 1, token.size() - 2});
  ++token_;
  return true;
}

inline bool JsonParser::ParseValue(size_t depth, Value& out) {
  switch (Peek()) {
    case '"':
      return ParseString(out);
    case '{':
      return ParseObject(depth + 1, out);
    case '[':
      return ParseArray(depth + 1, out);
    case '\0':
      return Fail(Expected::kValue);
    default:
      break;
  }
  const absl::string_view token = Token();
  if (IsJsonNumber(token)) {
    out = Value::Number(token);
  } else if (token == "null") {
    out = Value::Null();
  } else if (token == "true" || token == "false") {
    out = Value::Bool(token.front() == 't');
  } else {
    return Fail(Expected::kValue);
  }
  ++token_;
  return true;
}

bool JsonParser::ParseObject(size_t depth, Value& out) {
  if (depth > max_depth_) return Fail(Expected::kLess);
  const size_t begin = *token_++;
  const size_t first = fields_.size();
  for (bool more = Peek() != '}'; more;) {
    Field field;
    if (Peek() != '"') return Fail(Expected::kName);
    if (!ParseString(field.name)) return false;
    if (Peek() != ':') return Fail(Expected::kColon);
    ++token_;
    if (!ParseValue(depth, field.value)) return false;
    fields_.push_back(field);
    more = Peek() == ',';
    token_ += more ? 1 : 0;
  }
  if (Peek() != '}') return Fail(Expected::kObjectEnd);
  const size_t end = *token_++ + 1;
  out = Value::Object(MergeRepeatedNames(std::span(fields_).subspan(first)), *arena_,
                      {text_.data() + begin, end - begin});
  fields_.resize(first);
  return true;
}

bool JsonParser::ParseArray(size_t depth, Value& out) {
  if (depth > max_depth_) return Fail(Expected::kLess);
  const size_t begin = *token_++;
  const size_t first = items_.size();
  for (bool more = Peek() != ']'; more;) {
    Value item;
    if (!ParseValue(depth, item)) return false;
    items_.push_back(item);
    more = Peek() == ',';
    token_ += more ? 1 : 0;
  }
  if (Peek() != ']') return Fail(Expected::kArrayEnd);
  const size_t end = *token_++ + 1;
  out =
      Value::Array(std::span(items_).subspan(first), *arena_, {text_.data() + begin, end - begin});
  items_.resize(first);
  return true;
}

bool JsonParser::ParseEscapedString(absl::string_view token, Value& out) {
  unescaped_.clear();
  const size_t end = *token_ + token.size() - 1;
  size_t at = *token_ + 1;
  for (; next_backslash_ < end; next_backslash_ = text_.find('\\', at)) {
    unescaped_.append(text_.data() + at, next_backslash_ - at);
    const size_t length =
        ReadEscape(text_.substr(next_backslash_, end - next_backslash_), unescaped_);
    if (length == 0) return Fail(Expected::kEscape);
    at = next_backslash_ + length;
  }
  unescaped_.append(text_.data() + at, end - at);
  out = Value::SpelledText(unescaped_, token, *arena_);
  ++token_;
  return true;
}

bool JsonParser::Fail(Expected expected) {
  expected_ = expected;
  return false;
}

}  // namespace sluice
