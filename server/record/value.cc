#include "record/value.h"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/json/json_text.h"

namespace sluice {

bool Format::TryAppendJson(absl::string_view /*source*/, Buffer& /*out*/) const { return false; }

Value Format::DefaultOf(absl::string_view /*name*/) const { return {}; }

std::string Format::WhyUnreadable(Value /*value*/) const { return "unreadable"; }

// Adds up the parts of an array or object.
class Value::Measure {
 public:
  // `punctuation` is the comma after it, and a field's colon.
  void Add(Value part, size_t punctuation) {
    size_ += part.json_size() + punctuation;
    depth_ = std::max(depth_, part.depth());
    flags_ |= part.flags();
  }
  void Add(std::span<const Field> fields) {
    for (const Field& field : fields) Add(field.value, field.name.json_size() + 2);
  }

  // Writes the header before `parts`.
  Value Finish(Kind kind, void* parts, size_t count, SourceBytes source, size_t source_fields = 0,
               uint8_t flags = 0) const {
    const size_t size = std::max<size_t>(size_ + 1, 2);
    if (source.format == nullptr && source_fields == 0 && source.bytes.size() != size) source = {};
    new (static_cast<Header*>(parts) - 1)
        Header{source.bytes.data(), source.format, size, static_cast<uint32_t>(source.bytes.size()),
               static_cast<uint32_t>(source_fields)};
    return {static_cast<const char*>(parts), static_cast<uint32_t>(count), kind,
            static_cast<uint8_t>((flags_ & kInherited) | flags | kHasHeader), depth_ + 1};
  }

  size_t size_ = 0;
  size_t depth_ = 0;
  uint8_t flags_ = 0;
};

Value Value::Integer(int64_t value, Arena& arena) {
  constexpr size_t kMaxSize = 20;
  char* begin = arena.Allocate(kMaxSize);
  return Number(
      {begin, static_cast<size_t>(std::to_chars(begin, begin + kMaxSize, value).ptr - begin)});
}

Value Value::SpelledText(absl::string_view text, absl::string_view spelling, Arena& arena) {
  const Value value = FromOutline({Kind::kText, {spelling}, spelling.size(), 0}, text.size(),
                                  text.size(), 0, arena);
  CopyBytes(text, const_cast<char*>(value.data_));
  return value;
}

Value Value::Unescaped(absl::string_view spelling, Arena& arena) {
  // No escape is shorter than what it stands for.
  Value value =
      FromOutline({Kind::kText, {spelling}, spelling.size(), 0}, 0, spelling.size(), 0, arena);
  char* begin = const_cast<char*>(value.data_);
  value.bits_ |= Unescape(spelling.substr(1, spelling.size() - 2), begin) - begin;
  return value;
}

Value Value::Text(absl::string_view text, Arena& arena) {
  constexpr size_t kShort = 64;
  if (text.size() <= kShort && IsPlainAscii(text)) return PlainText(text);
  size_t json_size = QuotedSize(text);
  if (json_size == text.size() + 2) return PlainText(text);
  std::string storage;
  constexpr size_t kAddedByPair = 6;
  if (json_size >= text.size() + 2 + kAddedByPair) text = JoinSurrogates(text, storage);
  if (!storage.empty()) json_size = QuotedSize(text);
  // It is spelled only if it is written.
  const Value value =
      FromOutline({Kind::kText, {}, json_size, 0}, text.size(), text.size(), 0, arena);
  CopyBytes(text, const_cast<char*>(value.data_));
  return value;
}

Value Value::Enum(Value bare, const Enumeration& type, int32_t number, Arena& arena) {
  char* memory = arena.Allocate(sizeof(EnumHeader) + bare.size());
  new (memory) EnumHeader{&type, number};
  CopyBytes(bare.text(), memory + sizeof(EnumHeader));
  bare.data_ = memory + sizeof(EnumHeader);
  return bare.WithBits(bare.bits_ | kEnumBit);
}

Value Value::Unreadable(absl::string_view stand_in, SourceBytes source, Arena& arena) {
  const Value value = FromOutline({Kind::kText, source, stand_in.size() + 2, 0}, stand_in.size(),
                                  stand_in.size(), kHasUnreadable, arena);
  CopyBytes(stand_in, const_cast<char*>(value.data_));
  return value;
}

Value Value::Array(std::span<const Value> items, Arena& arena, SourceBytes source) {
  Value* const room = RoomForItems(items.size(), arena);
  Measure measure;
  for (size_t i = 0; i < items.size(); ++i) measure.Add(*new (room + i) Value(items[i]), 1);
  return measure.Finish(Kind::kArray, room, items.size(), source);
}

Value Value::ArrayOfTexts(std::span<Value> texts, size_t json_size) {
  return Measure{json_size - 1}.Finish(Kind::kArray, texts.data(), texts.size(), {});
}

Value Value::ArrayWithRoom(size_t capacity, Arena& arena) {
  return Measure().Finish(Kind::kArray, RoomForItems(capacity, arena), 0, {});
}

Value Value::WithItemInRoom(Value item) const {
  auto* room = const_cast<Value*>(items().data());
  Measure measure{size() == 0 ? 0 : json_size() - 1, depth() - 1, flags()};
  measure.Add(*new (room + size()) Value(item), 1);
  return measure.Finish(Kind::kArray, room, size() + 1, {});
}

Value Value::Object(std::span<const Field> fields, Arena& arena, SourceBytes source) {
  Field* room = RoomForFields(fields.size(), arena);
  std::uninitialized_copy(fields.begin(), fields.end(), room);
  return ObjectInRoom({room, fields.size()}, source);
}

Value Value::ObjectInRoom(std::span<Field> fields, SourceBytes source) {
  if (fields.size() > kMaxUnindexed) {
    const std::span index(reinterpret_cast<uint32_t*>(fields.data() + fields.size()),
                          fields.size());
    std::iota(index.begin(), index.end(), 0);
    std::sort(index.begin(), index.end(), [&](uint32_t a, uint32_t b) {
      return fields[a].name.text() < fields[b].name.text();
    });
  }
  Measure measure;
  measure.Add(fields);
  return measure.Finish(Kind::kObject, fields.data(), fields.size(), source);
}

Value Value::Changed(std::span<const Field> fields, Arena& arena) const {
  Field* room = RoomForFields(fields.size(), arena);
  return ChangedInRoom({room, std::uninitialized_copy(fields.begin(), fields.end(), room)});
}

Value Value::WithOrigin(std::span<Field> fields, SourceBytes origin, bool has_unknown_fields) {
  const Value object =
      ObjectInRoom(fields, {has_unknown_fields ? origin.bytes : "", origin.format});
  const_cast<Header&>(object.header()).source_fields = kChanged;
  return object.WithUnknownFields(has_unknown_fields);
}

Value Value::Extended(std::span<const Field> more, Arena& arena) const {
  if (more.empty() && is_object()) return *this;
  const std::span<const Field> own = fields();
  const std::span all(RoomForFields(own.size() + more.size(), arena), own.size() + more.size());
  std::uninitialized_copy(more.begin(), more.end(),
                          std::uninitialized_copy(own.begin(), own.end(), all.data()));
  if (own.empty() || all.size() > kMaxUnindexed) return ChangedInRoom(all);
  Measure measure{json_size() - 1, depth() - 1, flags()};
  measure.Add(more);
  const size_t from_source = source().bytes.empty() ? source_fields() : own.size();
  return measure.Finish(Kind::kObject, all.data(), all.size(), start(), from_source,
                        flags() & kIsSpaced);
}

const Field* Value::FindIndexed(absl::string_view name) const {
  const std::span<const Field> all = fields();
  const std::span index(reinterpret_cast<const uint32_t*>(all.data() + all.size()), all.size());
  const auto found = std::partition_point(index.begin(), index.end(),
                                          [&](uint32_t i) { return all[i].name.text() < name; });
  return found != index.end() && all[*found].name.text() == name ? &all[*found] : nullptr;
}

Value Value::At(int64_t index) const {
  const auto size = static_cast<int64_t>(items().size());
  if (index < 0) index += size;
  return index >= 0 && index < size ? items()[index] : Value();
}

absl::string_view KindPhrase(Kind kind) {
  switch (kind) {
    case Kind::kMissing:
      return "missing";
    case Kind::kNull:
      return "null";
    case Kind::kBool:
      return "a boolean";
    case Kind::kNumber:
      return "a number";
    case Kind::kText:
      return "text";
    case Kind::kArray:
      return "an array";
    case Kind::kObject:
      return "an object";
    case Kind::kError:
      break;
  }
  return "an error";
}

std::string Excerpt(Value value) { return Printable(Shorten(value.OrNull().ToJson(), 60)); }

std::string Describe(Value value) {
  if (value.is_text()) return absl::StrCat("the text ", Excerpt(value));
  if (value.is_number()) return absl::StrCat("the number ", Excerpt(value));
  if (value.is_bool()) return absl::StrCat("the boolean ", value.text());
  return std::string(KindPhrase(value.kind()));
}

}  // namespace sluice
