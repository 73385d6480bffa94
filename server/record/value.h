#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <span>
#include <string>

#include "absl/strings/string_view.h"
#include "base/buffer.h"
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

// How a cell would spell a number.
enum class CellStyle : uint8_t {
  kNoCell,
  kPoint,         // 1234.5
  kPointOrComma,  // That or 1234,5, unless the sign could as well group thousands.
  kGroupedPoint,  // 1,234.5
  kGroupedComma,  // 1.234,5
};

class Enumeration;
struct Field;
class FieldSet;
class Value;

// A way in which values arrive, other than JSON. Thread-safe.
class Format {
 public:
  explicit Format(bool has_schema = false) : has_schema_(has_schema) {}
  virtual ~Format() = default;

  // If so, an object may have more to it than its fields, and remembers its origin when it changes.
  bool has_schema() const { return has_schema_; }

  // Decodes the parts of a deferred value that are in `reads`. Its source has been validated.
  virtual Value Expand(Value deferred, const FieldSet& reads, Arena& arena) const = 0;
  // A short cut: appends the JSON for those source bytes, or nothing if it is false.
  virtual bool TryAppendJson(absl::string_view source, Buffer& out) const;
  // Whether an object of this origin may have that field.
  virtual bool Declares(absl::string_view /*name*/) const { return false; }
  // What expressions read for a field that an object of this origin lacks.
  virtual Value DefaultOf(absl::string_view name) const;
  // Completes "`x` is …".
  virtual std::string WhyUnreadable(Value value) const;

 private:
  bool has_schema_;
};

// The bytes that a value arrived as.
struct SourceBytes {
  absl::string_view bytes;
  const Format* format = nullptr;  // Null for JSON.
};

// An immutable value of JSON's kinds. It is a view, 16 bytes, into the input that it came from and
// into an arena, and lives as long as both. It remembers its source, so writing it back is a
// memcpy, and a number stays text until someone does arithmetic.
//
// Two forms save work, and reach only code that expects them:
//
// - A *deferred* value was validated but not decoded, because the plan doesn't read it. It has its
//   kind, and can be moved, stored and written, but looks empty until Expand() decodes it.
// - A *binary* number is what arithmetic hands to the next operation. It has no text(), and never
//   stands in an array or object. Only Expr::Compute() gives one.
//
// An *unreadable* value is one that only its own format can hold, such as NaN. It can be moved and
// stored, and looks like text that stands in for it.
//
// A *cell* is text from a format without types, which a use that needs a number or a boolean reads
// as one. See cell.h.
//
// An *enum* is text, or a number that has no name, which remembers its Enumeration. That gives it
// its place in an order.
class Value {
 public:
  // Missing.
  constexpr Value() = default;

  static constexpr Value Null() { return {Kind::kNull, "null"}; }
  static constexpr Value Error() { return {Kind::kError, ""}; }
  static constexpr Value Bool(bool value) {
    return {Kind::kBool, value ? absl::string_view("true") : absl::string_view("false")};
  }
  // `spelling` must be a JSON number. It is not copied.
  static Value Number(absl::string_view spelling) { return {Kind::kNumber, spelling}; }
  static Value Integer(int64_t value, Arena& arena);
  // `coefficient` × 10^`exponent`.
  static Value Binary(int64_t coefficient, int32_t exponent = 0) {
    return {std::bit_cast<const char*>(coefficient), static_cast<uint32_t>(exponent), Kind::kNumber,
            kIsBinary, 0};
  }

  // Text that JSON writes as it is, between quotes. It is not copied.
  static Value PlainText(absl::string_view text) { return {Kind::kText, text}; }
  // Text that JSON writes as `spelling`, quotes included. Only `text` is copied.
  static Value SpelledText(absl::string_view text, absl::string_view spelling, Arena& arena);
  // The text of a JSON string whose escapes are known to be good. `spelling` is not copied.
  static Value Unescaped(absl::string_view spelling, Arena& arena);
  // Any text. It must outlive the value.
  static Value Text(absl::string_view text, Arena& arena);
  static Value CopyText(absl::string_view text, Arena& arena) {
    return Text(arena.Copy(text), arena);
  }

  // This text, which is no cell yet, as one.
  Value AsCell(CellStyle style) const {
    return WithBits(bits_ | uint64_t{static_cast<uint8_t>(style)} << kStyleShift);
  }
  // This value, but no longer a cell or an enum.
  Value Bare() const { return WithBits(bits_ & ~(kStyleBits | kEnumBit)); }

  // For Enumeration. `bare` is plain text or a number, and is copied.
  static Value Enum(Value bare, const Enumeration& type, int32_t number, Arena& arena);

  // `stand_in` is plain text, and is copied.
  static Value Unreadable(absl::string_view stand_in, SourceBytes source, Arena& arena);

  // These copy the list, but not what it points to. Names must differ. `source` is what the value
  // was decoded from, if anything. JSON is remembered only if it has nothing to leave out.
  static Value Array(std::span<const Value> items, Arena& arena, SourceBytes source = {});
  static Value Object(std::span<const Field> fields, Arena& arena, SourceBytes source = {});
  // Object() without the copy: room for `count` fields, and then the object for the first of them.
  static Field* RoomForFields(size_t count, Arena& arena);
  static Value ObjectInRoom(std::span<Field> fields, SourceBytes source = {});

  // The same for an array of texts whose size as JSON is known.
  static Value* RoomForItems(size_t count, Arena& arena) {
    return reinterpret_cast<Value*>(arena.Allocate(sizeof(Header) + count * sizeof(Value)) +
                                    sizeof(Header));
  }
  static Value ArrayOfTexts(std::span<Value> texts, size_t json_size);

  // An empty array that can grow to so many items, and such an array with one more. The array that
  // it grew from can't be used again.
  static Value ArrayWithRoom(size_t capacity, Arena& arena);
  Value WithItemInRoom(Value item) const;

  // This object with other fields: Object() and ObjectInRoom(), but they keep its origin.
  Value Changed(std::span<const Field> fields, Arena& arena) const;
  Value ChangedInRoom(std::span<Field> fields) const {
    return has_origin() ? WithOrigin(fields, start(), has_unknown_fields()) : ObjectInRoom(fields);
  }
  // ObjectInRoom() for fields that have changed since they came from `origin`.
  static Value WithOrigin(std::span<Field> fields, SourceBytes origin, bool has_unknown_fields);
  // Says that its source has fields that the schema doesn't know, if it `has` them.
  Value WithUnknownFields(bool has) const {
    return WithBits(bits_ | static_cast<uint64_t>(has) * kHasUnknownFields << 40);
  }

  // This object with `more` fields at its end. What it remembers of its source still counts.
  Value Extended(std::span<const Field> more, Arena& arena) const;

  // What a decoder knows of a value without looking at its parts.
  struct Outline {
    Kind kind;
    SourceBytes source;
    // For JSON, that of the source without its whitespace. For another format, an estimate.
    size_t json_size;
    size_t depth;
  };
  static Value Deferred(const Outline& outline, Arena& arena) {
    return FromOutline(outline, 0, 0,
                       kIsDeferred | kHasDeferred | (outline.source.format ? kHasForeign : 0),
                       arena);
  }
  // A deferred object that shows the `fields` that the plan touches.
  // They lie in room from RoomForFields(), and are no more than kMaxUnindexed.
  static Value Partial(const Outline& outline, std::span<Field> fields);
  // An array or object of JSON. An object's `parts` are its names and values in turn, and are few.
  static Value Parsed(const Outline& outline, std::span<const Value> parts, bool may_have_deferred,
                      Arena& arena) {
    const Value value =
        FromOutline(outline, outline.kind == Kind::kObject ? parts.size() / 2 : parts.size(),
                    parts.size_bytes(), may_have_deferred ? kHasDeferred : 0, arena);
    std::memcpy(const_cast<char*>(value.data_), parts.data(), parts.size_bytes());
    return value;
  }
  // This array or object of JSON, but with other `parts`, which are as many and as deep, and with
  // their `source`. The header takes the room of kHeaderSlots values before them.
  static constexpr size_t kHeaderSlots = 2;
  Value WithParts(Value* parts, absl::string_view source, size_t json_size) const {
    static_assert(sizeof(Header) == kHeaderSlots * sizeof(Value));
    new (parts - kHeaderSlots)
        Header{source.data(), nullptr, json_size, static_cast<uint32_t>(source.size()), 0};
    Value changed = *this;
    changed.data_ = reinterpret_cast<const char*>(parts);
    return changed;
  }
  // An object with more fields than this is followed by their numbers in order of name.
  static constexpr size_t kMaxUnindexed = 512;

  Kind kind() const { return static_cast<Kind>(bits_ >> 32 & 0xFF); }
  bool is_missing() const { return kind() == Kind::kMissing; }
  bool is_null() const { return kind() == Kind::kNull; }
  // Null or missing.
  bool is_nullish() const { return kind() <= Kind::kNull; }
  bool is_bool() const { return kind() == Kind::kBool; }
  bool is_number() const { return kind() == Kind::kNumber; }
  bool is_text() const { return kind() == Kind::kText; }
  bool is_array() const { return kind() == Kind::kArray; }
  bool is_object() const { return kind() == Kind::kObject; }
  bool is_container() const { return is_array() || is_object(); }
  bool failed() const { return kind() == Kind::kError; }
  bool is_true() const { return is_bool() && size() == 4; }
  // Text that JSON writes as it is.
  bool is_plain_text() const { return is_text() && !has(kHasHeader); }
  bool is_cell() const { return (bits_ & kStyleBits) != 0; }
  CellStyle cell_style() const {
    return static_cast<CellStyle>((bits_ & kStyleBits) >> kStyleShift);
  }

  bool is_enum() const { return (bits_ & kEnumBit) != 0; }
  bool is_bare() const { return (bits_ & (kStyleBits | kEnumBit)) == 0; }
  // Of an enum.
  const Enumeration& enumeration() const { return *enum_header().type; }
  int32_t enum_number() const { return enum_header().number; }

  bool is_deferred() const { return has(kIsDeferred); }
  // A deferred object that shows no field.
  bool is_shell() const {
    constexpr uint64_t kDeferredBit = uint64_t{kIsDeferred} << 40;
    return (bits_ & (kDeferredBit | 0xFF'FFFFFFFF)) ==
           (kDeferredBit | uint64_t{static_cast<uint8_t>(Kind::kObject)} << 32);
  }
  // Whether it, or anything in it, may be deferred.
  bool has_deferred() const { return has(kHasDeferred); }
  // The same, in a format other than JSON.
  bool has_foreign() const { return has(kHasForeign); }
  bool is_unreadable() const { return has_unreadable() && is_text(); }
  // These ask of it and all that is in it. What is deferred may yet turn out to be unreadable.
  bool has_unreadable() const { return has(kHasUnreadable); }
  bool has_unknown_fields() const { return has(kHasUnknownFields); }
  bool is_binary() const { return has(kIsBinary); }
  // Of a binary number.
  int64_t coefficient() const { return std::bit_cast<int64_t>(data_); }
  int32_t exponent() const { return static_cast<int32_t>(size()); }

  // Whether the two are copies of one handle.
  bool Is(Value other) const { return data_ == other.data_ && bits_ == other.bits_; }

  Value OrNull() const { return is_missing() ? Null() : *this; }

  // The characters of a text, or the spelling of another scalar. Text is UTF-8, except that half a
  // surrogate pair, which JSON can spell, is kept as three bytes.
  absl::string_view text() const { return {data_, size()}; }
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
  size_t depth() const { return bits_ >> kDepthShift; }
  size_t json_size() const {
    if (has(kHasHeader)) return header().json_size;
    return size() + (is_text() ? 2 : 0);
  }

  // What it arrived as, if it is unchanged and remembers that. Else the bytes are empty.
  SourceBytes source() const { return source_fields() == 0 ? start() : SourceBytes(); }
  // If not 0, this object is that many fields whose source is start(), with more added.
  // kChanged says that start() is only its origin, whose bytes are kept for their unknown fields.
  static constexpr uint32_t kChanged = UINT32_MAX;
  size_t source_fields() const { return has(kHasHeader) ? header().source_fields : 0; }
  SourceBytes start() const {
    if (!has(kHasHeader)) return {};
    return {{header().source, header().source_size}, header().format};
  }

  // Whether it is an object that came from a format with a schema, changed or not.
  bool has_origin() const {
    return is_object() && header().format != nullptr && header().format->has_schema();
  }

  // Whether it is such an object, unchanged but for fields that were added after the others. Its
  // format writes those after its source, so whatever stores it must keep the two apart.
  bool extends_origin() const {
    return has_origin() && header().source_fields != 0 && header().source_fields != kChanged;
  }

  // Its JSON, without whitespace.
  void AppendJson(Buffer& out) const;
  void AppendJson(std::string& out) const;
  std::string ToJson() const;
  // The same for a value without foreign parts, at `out`, which has room for json_size() and
  // kMinifySlack. Returns the end.
  char* WriteJson(char* out) const;
  // The same without a copy, if it is a number or its source is that.
  absl::string_view Json(Arena& arena) const;

 private:
  enum Flag : uint8_t {
    kHasHeader = 1,
    kIsBinary = 2,
    kIsDeferred = 4,
    kHasDeferred = 8,
    kHasForeign = 16,  // Something in it is deferred, in a format other than JSON.
    kIsSpaced = 32,    // Its source is JSON with whitespace.
    kHasUnreadable = 64,
    kHasUnknownFields = 128,
  };
  // Those that a container has if any of its parts does.
  static constexpr uint8_t kInherited =
      kHasDeferred | kHasForeign | kHasUnreadable | kHasUnknownFields;
  static constexpr int kStyleShift = 48;
  static constexpr uint64_t kStyleBits = uint64_t{7} << kStyleShift;
  static constexpr uint64_t kEnumBit = uint64_t{1} << 51;
  static constexpr int kDepthShift = 52;

  // Stands just before `data_`, for arrays, objects, text with escapes and deferred values.
  struct Header {
    const char* source;
    const Format* format;
    size_t json_size;
    uint32_t source_size;
    uint32_t source_fields;
  };

  // Stands there for an enum.
  struct EnumHeader {
    const Enumeration* type;
    int32_t number;
  };

  class Measure;

  constexpr Value(const char* data, uint32_t size, Kind kind, uint8_t flags, size_t depth)
      : data_(data),
        bits_(size | uint64_t{static_cast<uint8_t>(kind)} << 32 | uint64_t{flags} << 40 |
              depth << kDepthShift) {}
  constexpr Value(Kind kind, absl::string_view text)
      : Value(text.data(), static_cast<uint32_t>(text.size()), kind, 0, 0) {}

  // With room for `bytes` at its `data_`.
  static Value FromOutline(const Outline& outline, size_t size, size_t bytes, uint8_t flags,
                           Arena& arena) {
    const SourceBytes& source = outline.source;
    char* memory = arena.Allocate(sizeof(Header) + bytes);
    new (memory) Header{source.bytes.data(), source.format, outline.json_size,
                        static_cast<uint32_t>(source.bytes.size()), 0};
    if (source.format == nullptr && source.bytes.size() != outline.json_size) flags |= kIsSpaced;
    return {memory + sizeof(Header), static_cast<uint32_t>(size), outline.kind,
            static_cast<uint8_t>(flags | kHasHeader), outline.depth};
  }

  Value WithBits(uint64_t bits) const {
    Value changed = *this;
    changed.bits_ = bits;
    return changed;
  }

  uint32_t size() const { return static_cast<uint32_t>(bits_); }
  uint8_t flags() const { return bits_ >> 40; }
  bool has(Flag flag) const { return (flags() & flag) != 0; }
  const Header& header() const { return reinterpret_cast<const Header*>(data_)[-1]; }
  const EnumHeader& enum_header() const { return reinterpret_cast<const EnumHeader*>(data_)[-1]; }
  const Field* FindIndexed(absl::string_view name) const;
  // It with its foreign parts decoded, so that json_size() is exact.
  Value WithoutForeign(Arena& arena) const;
  char* WriteComposite(char* out) const;

  const char* data_ = nullptr;
  // From the lowest: the size (32 bits), the kind (8), the flags (8), the CellStyle (3), whether
  // it is an enum (1), and the depth (12). One word, so that a value is written and copied as two,
  // and stays in registers.
  uint64_t bits_ = 0;
};

struct Field {
  Value name;
  Value value;
};

inline std::span<const Value> Value::items() const {
  return {reinterpret_cast<const Value*>(data_), is_array() ? size() : 0};
}

inline std::span<const Field> Value::fields() const {
  return {reinterpret_cast<const Field*>(data_), is_object() ? size() : 0};
}

inline const Field* Value::FindField(absl::string_view name) const {
  if (fields().size() > kMaxUnindexed) return FindIndexed(name);
  for (const Field& field : fields()) {
    if (SameBytes(field.name.text(), name)) return &field;
  }
  return nullptr;
}

inline Value Value::Find(absl::string_view name) const {
  const Field* field = FindField(name);
  return field == nullptr ? Value() : field->value;
}

[[gnu::always_inline]] inline char* Value::WriteJson(char* out) const {
  if (has(kHasHeader)) return WriteComposite(out);
  if (!is_text()) return CopyBytes(text(), out);
  *out++ = '"';
  out = CopyBytes(text(), out);
  *out++ = '"';
  return out;
}

inline Field* Value::RoomForFields(size_t count, Arena& arena) {
  const size_t each = sizeof(Field) + (count > kMaxUnindexed ? sizeof(uint32_t) : 0);
  return reinterpret_cast<Field*>(arena.Allocate(sizeof(Header) + count * each) + sizeof(Header));
}

inline Value Value::Partial(const Outline& outline, std::span<Field> fields) {
  new (reinterpret_cast<Header*>(fields.data()) - 1)
      Header{outline.source.bytes.data(), outline.source.format, outline.json_size,
             static_cast<uint32_t>(outline.source.bytes.size()), 0};
  const uint8_t of_json = outline.source.bytes.size() == outline.json_size ? 0 : kIsSpaced;
  const uint8_t flags = outline.source.format == nullptr ? of_json : uint8_t{kHasForeign};
  return {reinterpret_cast<const char*>(fields.data()), static_cast<uint32_t>(fields.size()),
          Kind::kObject, static_cast<uint8_t>(kHasHeader | kIsDeferred | kHasDeferred | flags),
          outline.depth};
}

// "a number", "text", "missing": completes "`x` is …".
absl::string_view KindPhrase(Kind kind);

// The same with a short excerpt of a scalar: `the text "150"`.
std::string Describe(Value value);

// The start of the value's JSON, fit for a message.
std::string Excerpt(Value value);

}  // namespace sluice
