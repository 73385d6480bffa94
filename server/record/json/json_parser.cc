#include "record/json/json_parser.h"

#include <span>

#include "record/fields.h"
#include "record/json/json_text.h"

namespace sluice {

Value JsonParser::ParsePlainly(absl::string_view text, Arena& arena) {
  failed_ = true;
  if (!Start(text)) {
    ExplainTokens(text, arena);
    return Value::Error();
  }
  Value value = ParseValue(0, arena);
  if (!value.failed() && offset() < text.size()) value = Fail(Expected::kEnd);
  failed_ = value.failed();
  if (failed_) ExplainGrammar();
  return value;
}

bool JsonParser::Start(absl::string_view text) {
  text_ = text;
  const std::span<const uint32_t> tokens = tokens_.Find(text);
  token_ = tokens.data();
  return !tokens.empty();
}

bool JsonParser::Take(char punctuation) {
  const bool found = Peek() == punctuation;
  token_ += found ? 1 : 0;
  return found;
}

absl::string_view JsonParser::Spelling() const {
  absl::string_view spelling = text_.substr(token_[0], token_[1] - token_[0]);
  while (IsJsonSpace(spelling.back())) spelling.remove_suffix(1);
  return spelling;
}

Value JsonParser::Fail(Expected expected) {
  expected_ = expected;
  return Value::Error();
}

Value JsonParser::ParseValue(size_t depth, Arena& arena) {
  const char first = Peek();
  if (first == '"') return ParseString(arena);
  if (first == '{' || first == '[') {
    if (depth >= max_depth_) return Fail(Expected::kLess);
    return first == '{' ? ParseObject(depth + 1, arena) : ParseArray(depth + 1, arena);
  }
  if (first == '\0') return Fail(Expected::kValue);
  const absl::string_view spelling = Spelling();
  const bool is_bool = spelling == "true" || spelling == "false";
  if (!is_bool && spelling != "null" && !IsJsonNumber(spelling)) return Fail(Expected::kValue);
  ++token_;
  if (is_bool) return Value::Bool(first == 't');
  return first == 'n' ? Value::Null() : Value::Number(spelling);
}

Value JsonParser::ParseObject(size_t depth, Arena& arena) {
  const size_t begin = *token_++;
  FieldList fields;
  for (bool more = Peek() != '}'; more; more = Take(',')) {
    const Value name = Peek() == '"' ? ParseString(arena) : Fail(Expected::kName);
    if (name.failed()) return name;
    const Value value = Take(':') ? ParseValue(depth, arena) : Fail(Expected::kColon);
    if (value.failed()) return value;
    fields.push_back({name, value});
  }
  if (!Take('}')) return Fail(Expected::kObjectEnd);
  return Value::Object(MergeRepeatedNames(fields), arena,
                       {text_.substr(begin, token_[-1] + 1 - begin)});
}

Value JsonParser::ParseArray(size_t depth, Arena& arena) {
  const size_t begin = *token_++;
  ValueList items;
  for (bool more = Peek() != ']'; more; more = Take(',')) {
    if (items.emplace_back(ParseValue(depth, arena)).failed()) return Value::Error();
  }
  if (!Take(']')) return Fail(Expected::kArrayEnd);
  return Value::Array(items, arena, {text_.substr(begin, token_[-1] + 1 - begin)});
}

Value JsonParser::ParseString(Arena& arena) {
  const absl::string_view spelling = Spelling();
  const absl::string_view inside = spelling.substr(1, spelling.size() - 2);
  size_t at = inside.find('\\');
  const bool is_plain = at == absl::string_view::npos;
  for (std::string character; at != absl::string_view::npos; character.clear()) {
    const size_t length = ReadEscape(inside.substr(at), character);
    bad_escape_ = offset() + 1 + at;
    if (length == 0) return Fail(Expected::kEscape);
    at = inside.find('\\', at + length);
  }
  ++token_;
  return is_plain ? Value::PlainText(inside) : Value::Unescaped(spelling, arena);
}

}  // namespace sluice
