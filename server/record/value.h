#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "record/arena.h"

namespace sluice {

enum class Kind : uint8_t {
  kMissing,  // What a path to nowhere gives. Never inside an array or object.
  kNull,
  kBool,
  kNumber,
  kText,
  kArray,
  kObject,
  kError,  // What a failed evaluation gives; its Evaluator has the cause. Never inside another.
};

struct Field;

// An immutable JSON value. It is a view, 16 bytes, into the text it was parsed from and into an
// arena, and lives as long as both. It remembers its spelling, so writing it back is a memcpy, and
// a number stays text until someone does arithmetic.
class Value {
 public:
  // Missing.
  constexpr Value() = default;

  static constexpr Value Null() { return {Kind::kNull, "null"}; }
  static constexpr Value Error() { return {Kind::kError, ""}; }
  static constexpr Value Bool(bool value) {
    return value ? Value(Kind::kBool, "true") : Value(Kind::kBool, "false");
  }
  // `spelling` must be a JSON number. It is not copied.
  static Value Number(absl::string_view spelling) { return {Kind::kNumber, spelling}; }
  static Value Integer(int64_t value, Arena& arena);

  // Text that JSON writes as it is, between quotes. It is not copied.
  static Value PlainText(absl::string_view text) { return {Kind::kText, text}; }
  // Text that JSON writes as `spelling`, quotes included. Only `text` is copied.
  static Value SpelledText(absl::string_view text, absl::string_view spelling, Arena& arena);
  // The same in two steps, for the parser: room for as many characters as `spelling` has bytes, and
  // then the value for those that were written there.
  static char* RoomForText(absl::string_view spelling, Arena& arena) {
    return const_cast<char*>(
        WithHeader(Kind::kText, {spelling.data(), spelling.size()}, 0, spelling.size(), arena)
            .data_);
  }
  static Value TextInRoom(absl::string_view text) {
    Value value(Kind::kText, text);
    value.has_header_ = true;
    return value;
  }
  // Any text. It must outlive the value.
  static Value Text(absl::string_view text, Arena& arena);
  static Value CopyText(absl::string_view text, Arena& arena) {
    return Text(arena.Copy(text), arena);
  }

  // These copy the list, but not what it points to. Names must differ. `source` is the text that
  // the value was parsed from, if any; it is remembered unless it has anything to leave out.
  static Value Array(std::span<const Value> items, Arena& arena, absl::string_view source = {});
  static Value Object(std::span<const Field> fields, Arena& arena, absl::string_view source = {});

  // This object with `more` fields at its end. What it remembers of its source still counts.
  Value Extended(std::span<const Field> more, Arena& arena) const;

  // As Array() and Object() for the parser, which knows the parts' total JSON size and greatest
  // depth. An object's parts are its names and values in turn, and are few.
  static Value Parsed(Kind kind, std::span<const Value> parts, size_t size, size_t depth,
                      absl::string_view source, Arena& arena) {
    size += std::max<size_t>(parts.size() + 1, 2);
    Value value = WithHeader(kind, {source.size() == size ? source.data() : nullptr, size},
                             kind == Kind::kObject ? parts.size() / 2 : parts.size(),
                             parts.size_bytes(), arena);
    std::memcpy(const_cast<char*>(value.data_), parts.data(), parts.size_bytes());
    value.depth_ = depth + 1;
    return value;
  }

  Kind kind() const { return kind_; }
  bool is_missing() const { return kind_ == Kind::kMissing; }
  bool is_null() const { return kind_ == Kind::kNull; }
  // Null or missing.
  bool is_nullish() const { return kind_ <= Kind::kNull; }
  bool is_bool() const { return kind_ == Kind::kBool; }
  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_text() const { return kind_ == Kind::kText; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }
  bool is_container() const { return is_array() || is_object(); }
  bool failed() const { return kind_ == Kind::kError; }
  bool is_true() const { return is_bool() && size_ == 4; }

  Value OrNull() const { return is_missing() ? Null() : *this; }

  // The characters of a text, or the spelling of another scalar. Text is UTF-8, except that half a
  // surrogate pair, which JSON can spell, is kept as three bytes.
  absl::string_view text() const { return {data_, size_}; }
  // Empty unless this is an array.
  std::span<const Value> items() const;
  // Empty unless this is an object.
  std::span<const Field> fields() const;

  // The field `name`, or null if there is none or this is no object.
  const Field* FindField(absl::string_view name) const;
  // Its value, or missing.
  Value Find(absl::string_view name) const;
  // The element at `index`, from the end if negative. Missing if there is none or this is no array.
  Value At(int64_t index) const;

  // Levels of arrays and objects: 0 for a scalar.
  size_t depth() const { return depth_; }
  size_t json_size() const {
    if (has_header_) return header().json_size;
    return size_ + (is_text() ? 2 : 0);
  }
  // Writes json_size() bytes of JSON without whitespace, and returns their end.
  char* WriteJson(char* out) const;
  void AppendJson(std::string& out) const;
  std::string ToJson() const;
  // The JSON of an array or object that remembers it. Else empty.
  absl::string_view source() const {
    return has_header_ && header().json != nullptr && header().start_fields == 0
               ? absl::string_view(header().json, header().json_size)
               : "";
  }
  // The same as ToJson(), without a copy for a number, or if the value remembers its source.
  absl::string_view Json(Arena& arena) const;

 private:
  // Stands just before `data_`, for arrays, objects and text with escapes.
  struct Header {
    const char* json;  // Null if the value has to be written part by part.
    size_t json_size;
    // If not 0, `json` is only the start of an object: that many fields, in that many bytes.
    uint32_t start_fields = 0;
    uint32_t start_size = 0;
  };

  // An object with more fields than this is followed by their numbers in order of name.
  static constexpr size_t kMaxUnindexed = 512;

  constexpr Value(Kind kind, absl::string_view text)
      : data_(text.data()), size_(static_cast<uint32_t>(text.size())), kind_(kind) {}

  static Value WithHeader(Kind kind, Header header, size_t size, size_t bytes, Arena& arena) {
    char* memory = arena.Allocate(sizeof(Header) + bytes);
    new (memory) Header(header);
    Value value(kind, {memory + sizeof(Header), size});
    value.has_header_ = true;
    return value;
  }
  const Header& header() const { return reinterpret_cast<const Header*>(data_)[-1]; }
  const Field* FindIndexed(absl::string_view name) const;

  const char* data_ = nullptr;
  uint32_t size_ = 0;
  Kind kind_ = Kind::kMissing;
  bool has_header_ = false;
  uint16_t depth_ = 0;
};

struct Field {
  Value name;
  Value value;
};

inline std::span<const Value> Value::items() const {
  return {reinterpret_cast<const Value*>(data_), is_array() ? size_ : 0};
}

inline std::span<const Field> Value::fields() const {
  return {reinterpret_cast<const Field*>(data_), is_object() ? size_ : 0};
}

inline const Field* Value::FindField(absl::string_view name) const {
  if (fields().size() > kMaxUnindexed) return FindIndexed(name);
  for (const Field& field : fields()) {
    if (field.name.text() == name) return &field;
  }
  return nullptr;
}

inline Value Value::Find(absl::string_view name) const {
  const Field* field = FindField(name);
  return field == nullptr ? Value() : field->value;
}

// "a number", "text", "missing": completes "`x` is …".
absl::string_view KindPhrase(Kind kind);

// The same with a short excerpt of a scalar: `the text "150"`.
std::string Describe(Value value);

// The start of the value's JSON, fit for a message.
std::string Excerpt(Value value);

}  // namespace sluice
