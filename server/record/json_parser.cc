// Every byte of input passes through here. The next token and the next free slot are passed along,
// not kept in members, so that they stay in registers.

#include "record/json_parser.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "base/limits.h"
#include "record/fields.h"
#include "record/json_text.h"

namespace sluice {
namespace {

// Objects up to this size are checked for repeated names as they are read.
constexpr size_t kFewFields = 48;

// One of 64 bits, the same for equal names.
uint64_t BitOfName(absl::string_view name) {
  const auto byte = [&](size_t at) { return static_cast<uint8_t>(name[at]); };
  return name.empty()
             ? 1
             : uint64_t{1} << ((name.size() * 7 + byte(0) * size_t{3} + byte(name.size() - 1)) &
                               63);
}

// Whether `name` is among the names, which are every other value from `first` on.
bool Repeats(const Value* first, const Value* name) {
  for (; first != name; first += 2) {
    if (first->text() == name->text()) return true;
  }
  return false;
}

// Copies up to the first backslash or `end`, eight bytes at a time. It may write past the result.
void CopyUntilBackslash(const char*& from, const char* end, char*& to) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t word = 0; std::endian::native == std::endian::little && end - from >= 8;) {
    std::memcpy(&word, from, sizeof word);
    std::memcpy(to, &word, sizeof word);
    word ^= kOnes * '\\';
    if (const uint64_t zeros = (word - kOnes) & ~word & (kOnes << 7); zeros != 0) {
      from += std::countr_zero(zeros) / 8;
      to += std::countr_zero(zeros) / 8;
      return;
    }
    from += 8;
    to += 8;
  }
  while (from < end && *from != '\\') *to++ = *from++;
}

}  // namespace

Value JsonParser::Parse(absl::string_view text, Arena& arena) {
  failed_ = true;
  if (!Start(text)) {
    ExplainTokens(text, arena);
    return Value::Error();
  }
  const Value value = Next(arena);
  if (!value.failed() && offset() < text.size()) Fail(Expected::kEnd, token_);
  failed_ = value.failed() || offset() < text.size();
  if (!failed_) return value;
  ExplainGrammar();
  return Value::Error();
}

bool JsonParser::Start(absl::string_view text) {
  text_ = text;
  const std::span<const uint32_t> tokens = tokens_.Find(text);
  if (tokens.empty()) return false;
  token_ = tokens.data();
  next_backslash_ = text.find('\\');
  // One huge record must not leave its stack behind.
  const size_t needed = std::bit_ceil(tokens.size() + 64) * sizeof(Value);
  if (stack_bytes_ < needed || stack_bytes_ > std::max(needed, 4 * kMiB)) {
    stack_ = std::make_unique_for_overwrite<char[]>(needed);
    stack_bytes_ = needed;
  }
  return true;
}

JsonParser::Token JsonParser::Fail(Expected expected, Token token) {
  expected_ = expected;
  token_ = token;
  return nullptr;
}

[[gnu::always_inline]] inline char JsonParser::Peek(absl::string_view text, Token token) {
  return *token < text.size() ? text[*token] : '\0';
}

// All that stands between the token's start and the next one's, less whitespace.
[[gnu::always_inline]] inline absl::string_view JsonParser::Spelling(absl::string_view text,
                                                                     Token token) {
  const char* begin = text.data() + token[0];
  const char* end = text.data() + token[1];
  while (static_cast<uint8_t>(end[-1]) <= ' ' && IsJsonSpace(end[-1])) --end;
  return {begin, static_cast<size_t>(end - begin)};
}

[[gnu::always_inline]] inline JsonParser::Token JsonParser::ParseString(absl::string_view text,
                                                                        Token token, Value* slot,
                                                                        size_t& size) {
  const absl::string_view spelling = Spelling(text, token);
  size += spelling.size();
  if (next_backslash_ < token[1]) [[unlikely]] {
    return ParseEscapedString(spelling, token, slot);
  }
  *slot = Value::PlainText({spelling.data() + 1, spelling.size() - 2});
  return token + 1;
}

[[gnu::always_inline]] inline JsonParser::Token JsonParser::ParseValue(absl::string_view text,
                                                                       Token token, Value* slot,
                                                                       size_t depth,
                                                                       Measure& measure) {
  const char first = Peek(text, token);
  if (first == '"') return ParseString(text, token, slot, measure.size);
  if (first == '{' || first == '[') {
    token = first == '{' ? ParseObject(token, slot, depth + 1) : ParseArray(token, slot, depth + 1);
    if (token == nullptr) return nullptr;
    measure.size += slot->json_size();
    measure.depth = std::max(measure.depth, slot->depth());
    return token;
  }
  if (first == '\0') return Fail(Expected::kValue, token);
  const absl::string_view spelling = Spelling(text, token);
  measure.size += spelling.size();
  if (first <= '9' && IsJsonNumber(spelling)) {
    *slot = Value::Number(spelling);
  } else if (spelling == "true" || spelling == "false") {
    *slot = Value::Bool(first == 't');
  } else if (spelling == "null") {
    *slot = Value::Null();
  } else {
    return Fail(Expected::kValue, token);
  }
  return token + 1;
}

Value JsonParser::Next(Arena& arena) {
  arena_ = &arena;
  auto* slot = reinterpret_cast<Value*>(stack_.get());
  Measure measure;
  const Token next = ParseValue(text_, token_, slot, 0, measure);
  if (next == nullptr) return Value::Error();
  token_ = next;
  return *slot;
}

JsonParser::Token JsonParser::ParseObject(Token token, Value* slot, size_t depth) {
  if (depth > max_depth_) return Fail(Expected::kLess, token);
  const absl::string_view text = text_;
  const size_t begin = *token++;
  Value* next = slot;
  Measure measure;
  uint64_t names = 0;
  bool is_plain = true;
  for (bool more = Peek(text, token) != '}'; more; next += 2) {
    if (Peek(text, token) != '"') return Fail(Expected::kName, token);
    token = ParseString(text, token, next, measure.size);
    if (token == nullptr) return nullptr;
    const uint64_t bit = BitOfName(next->text());
    if ((names & bit) != 0)
      is_plain = is_plain && next < slot + 2 * kFewFields && !Repeats(slot, next);
    names |= bit;
    if (Peek(text, token) != ':') return Fail(Expected::kColon, token);
    token = ParseValue(text, token + 1, next + 1, depth, measure);
    if (token == nullptr) return nullptr;
    more = Peek(text, token) == ',';
    token += more ? 1 : 0;
  }
  if (Peek(text, token) != '}') return Fail(Expected::kObjectEnd, token);
  const absl::string_view source(text.data() + begin, *token + 1 - begin);
  *slot = is_plain ? Value::Parsed(Kind::kObject, {slot, next}, measure.size, measure.depth, source,
                                   *arena_)
                   : UnusualObject({slot, next}, source);
  return token + 1;
}

Value JsonParser::UnusualObject(std::span<const Value> parts, absl::string_view source) {
  FieldList fields;
  fields.reserve(parts.size() / 2);
  for (size_t i = 0; i < parts.size(); i += 2) fields.push_back({parts[i], parts[i + 1]});
  return Value::Object(MergeRepeatedNames(fields), *arena_, source);
}

JsonParser::Token JsonParser::ParseArray(Token token, Value* slot, size_t depth) {
  if (depth > max_depth_) return Fail(Expected::kLess, token);
  const absl::string_view text = text_;
  const size_t begin = *token++;
  Value* next = slot;
  Measure measure;
  for (bool more = Peek(text, token) != ']'; more; ++next) {
    token = ParseValue(text, token, next, depth, measure);
    if (token == nullptr) return nullptr;
    more = Peek(text, token) == ',';
    token += more ? 1 : 0;
  }
  if (Peek(text, token) != ']') return Fail(Expected::kArrayEnd, token);
  *slot = Value::Parsed(Kind::kArray, {slot, next}, measure.size, measure.depth,
                        {text.data() + begin, *token + 1 - begin}, *arena_);
  return token + 1;
}

JsonParser::Token JsonParser::ParseEscapedString(absl::string_view spelling, Token token,
                                                 Value* slot) {
  // No escape is shorter than what it stands for.
  char* const begin = Value::RoomForText(spelling, *arena_);
  char* to = begin;
  const char* from = spelling.data() + 1;
  const char* const end = spelling.end() - 1;
  for (CopyUntilBackslash(from, end, to); from < end; CopyUntilBackslash(from, end, to)) {
    if (const char plain = Unescaped(from[1]); plain != '\0') {
      *to++ = plain;
      from += 2;
      continue;
    }
    std::string character;
    const size_t length = ReadEscape({from, static_cast<size_t>(end - from)}, character);
    if (length == 0) {
      next_backslash_ = from - text_.data();
      return Fail(Expected::kEscape, token);
    }
    to += character.copy(to, character.size());
    from += length;
  }
  *slot = Value::TextInRoom({begin, static_cast<size_t>(to - begin)});
  next_backslash_ = text_.find('\\', token[1]);
  return token + 1;
}

}  // namespace sluice
