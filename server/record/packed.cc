#include "record/packed.h"

#include <algorithm>
#include <new>

#include "record/enumeration.h"
#include "record/expand.h"
#include "record/fields.h"

namespace sluice {
namespace {

// The first byte of a packed value, and what follows it. A "part" is a size and that many bytes.
enum Tag : char {
  kMissing,
  kNull,
  kFalse,
  kTrue,
  kNumber,       // A part.
  kBinary,       // The coefficient and the exponent.
  kSpelledText,  // Two, the characters and their JSON if they came as that, and a CellStyle.
  kArray,        // A count, and the elements.
  kObject,       // A count, and the names and values in turn.
  kJson,         // The kind, the depth, the size as JSON, and the source as a part.
  kForeign,      // The same, and the address of its Format.
  kOrigin,       // OriginBits, the address of a Format, the source as a part, and a kObject.
  kExtended,     // A kForeign, and a kObject of the fields that were added to it.
  kPartial,      // A kJson or a kForeign, and a kObject of the fields that it shows.
  kEnum,         // The address of its Enumeration, and its number.
  kPlainText,    // A part. Its CellStyle is added to this tag.
};

// The first is also set in the kind of a kForeign.
enum OriginBits : uint8_t { kHasUnknownFields = 0x40, kIsUnchanged = 1 };

[[gnu::always_inline]] inline void PackPart(char tag, absl::string_view bytes, Buffer& out) {
  char* at = out.Reserve(1 + kMaxVarintBytes + bytes.size());
  *at++ = tag;
  out.Commit(CopyBytes(bytes, WriteVarint(bytes.size(), at)));
}

void PackSource(Value value, SourceBytes source, Buffer& out) {
  char* at = out.Reserve(2 + 3 * kMaxVarintBytes + source.bytes.size() + sizeof(void*));
  *at++ = source.format == nullptr ? kJson : kForeign;
  *at++ = static_cast<char>(static_cast<uint8_t>(value.kind()) |
                            (value.has_unknown_fields() ? kHasUnknownFields : 0));
  at = WriteVarint(value.json_size(), WriteVarint(value.depth(), at));
  at = CopyBytes(source.bytes, WriteVarint(source.bytes.size(), at));
  out.Commit(source.format == nullptr ? at
                                      : StoreAt(at, reinterpret_cast<uintptr_t>(source.format)));
}

void PackOrigin(Value object, Buffer& out) {
  const bool is_unchanged = !object.source().bytes.empty();
  out.Append(kOrigin);
  out.Append(static_cast<char>((object.has_unknown_fields() ? kHasUnknownFields : 0) |
                               (is_unchanged ? kIsUnchanged : 0)));
  out.Append(BytesOf(reinterpret_cast<uintptr_t>(object.start().format)));
  out.AppendPart(is_unchanged || object.has_unknown_fields() ? object.start().bytes : "");
}

void PackEnum(Value value, Buffer& out) {
  out.Append(kEnum);
  out.Append(BytesOf(reinterpret_cast<uintptr_t>(&value.enumeration())));
  out.Append(BytesOf(value.enum_number()));
}

template <bool KeepsSources>
void PackOther(Value value, Buffer& out);

template <bool KeepsSources>
[[gnu::always_inline]] inline void PackValue(Value value, Buffer& out) {
  if (value.is_enum()) [[unlikely]]
    return PackEnum(value, out);
  if (value.is_plain_text()) {
    return PackPart(static_cast<char>(kPlainText + static_cast<int>(value.cell_style())),
                    value.text(), out);
  }
  if (value.is_number() && !value.is_binary() && !value.is_deferred())
    return PackPart(kNumber, value.text(), out);
  if (value.is_binary()) {
    char* const at = out.Reserve(1 + sizeof(int64_t) + sizeof(int32_t));
    *at = kBinary;
    return out.Commit(StoreAt(StoreAt(at + 1, value.coefficient()), value.exponent()));
  }
  PackOther<KeepsSources>(value, out);
}

template <bool KeepsSources>
void PackOther(Value value, Buffer& out) {
  const SourceBytes source = value.source();
  const bool is_partial =
      KeepsSources && value.is_deferred() && !value.fields().empty() && !value.has_origin();
  if (!is_partial &&
      (value.is_deferred() || value.is_unreadable() || (KeepsSources && !source.bytes.empty()))) {
    PackSource(value, source, out);
  } else if (value.is_container()) {
    std::span<const Field> fields = value.fields();
    if (is_partial || (KeepsSources && value.extends_origin())) {
      out.Append(is_partial ? kPartial : kExtended);
      PackSource(value, value.start(), out);
      fields = fields.subspan(value.source_fields());
    } else if (value.has_origin()) {
      PackOrigin(value, out);
    }
    out.Append(value.is_array() ? kArray : kObject);
    out.AppendVarint(value.items().size() + fields.size());
    for (const Value item : value.items()) PackValue<KeepsSources>(item, out);
    for (const Field& field : fields) {
      PackValue<false>(field.name, out);
      PackValue<KeepsSources>(field.value, out);
    }
  } else if (value.is_text()) {
    PackPart(kSpelledText, value.text(), out);
    out.AppendPart(source.bytes);
    out.Append(static_cast<char>(value.cell_style()));
  } else if (value.is_bool()) {
    out.Append(value.is_true() ? kTrue : kFalse);
  } else {
    out.Append(value.is_null() ? kNull : kMissing);
  }
}

class Unpacker {
 public:
  Unpacker(JsonParser& parser, Arena& arena) : parser_(parser), arena_(arena) {}

  // The part of `parent` in the field `name` is read. Looking that up is left until it matters.
  [[gnu::always_inline]] Value Next(const char*& at, const FieldSet& parent,
                                    Value name = {}) const {
    const char tag = *at++;
    if (tag >= kPlainText)
      return Value::PlainText(ReadPart(at)).AsCell(static_cast<CellStyle>(tag - kPlainText));
    if (tag == kNumber) return Value::Number(ReadPart(at));
    if (tag == kBinary) {
      const char* const start = std::exchange(at, at + sizeof(int64_t) + sizeof(int32_t));
      return Value::Binary(LoadAt<int64_t>(start), LoadAt<int32_t>(start + sizeof(int64_t)));
    }
    const char* rest = at;
    const Value value = Other(tag, rest, name.is_missing() ? parent : parent.Find(name.text()));
    at = rest;
    return value;
  }

 private:
  Value Other(char tag, const char*& at, const FieldSet& reads) const {
    switch (tag) {
      case kNull:
        return Value::Null();
      case kFalse:
      case kTrue:
        return Value::Bool(tag == kTrue);
      case kSpelledText: {
        const absl::string_view text = ReadPart(at);
        const absl::string_view spelling = ReadPart(at);
        const Value value = spelling.empty() ? Value::Text(text, arena_)
                                             : Value::SpelledText(text, spelling, arena_);
        return value.AsCell(static_cast<CellStyle>(*at++));
      }
      case kArray: {
        ValueList items(ReadVarint(at));
        for (Value& item : items) item = Next(at, reads.OfElements());
        return Value::Array(items, arena_);
      }
      case kObject:
        return Value::ObjectInRoom(Fields(at, reads));
      case kOrigin:
        return WithOrigin(at, reads);
      case kExtended: {
        const Value start = FromSource(kForeign, ++at, FieldSet::Empty());
        return Expand(start, reads, parser_, arena_).Extended(Fields(++at, reads), arena_);
      }
      case kPartial:
        return Partial(at, reads);
      case kEnum: {
        const auto* type = LoadAt<const Enumeration*>(std::exchange(at, at + sizeof(void*)));
        return type->ValueOf(LoadAt<int32_t>(std::exchange(at, at + sizeof(int32_t))), arena_);
      }
      case kJson:
      case kForeign:
        return FromSource(tag, at, reads);
      default:
        return {};
    }
  }

  std::span<Field> Fields(const char*& packed, const FieldSet& reads) const {
    const char* at = packed;
    const size_t count = ReadVarint(at);
    Field* fields = Value::RoomForFields(count, arena_);
    for (size_t i = 0; i < count; ++i) {
      const Value name = Next(at, reads);
      new (fields + i) Field{name, Next(at, reads, name)};
    }
    packed = at;
    return {fields, count};
  }

  // The fields that were stored spare decoding it, if they are all that is read.
  Value Partial(const char*& at, const FieldSet& reads) const {
    const char tag = *at++;
    const Value whole = FromSource(tag, at, FieldSet::Empty());
    const std::span<Field> shown = Fields(++at, reads.is_closed() ? reads : FieldSet::Empty());
    if (reads.is_empty()) return whole;
    const Value partial =
        Value::Partial({Kind::kObject, whole.source(), whole.json_size(), whole.depth()}, shown);
    const auto is_shown = [&](const std::string& name) {
      return partial.FindField(name) != nullptr;
    };
    return reads.is_closed() && std::ranges::all_of(reads.names(), is_shown)
               ? partial
               : Expand(whole, reads, parser_, arena_);
  }

  Value WithOrigin(const char*& at, const FieldSet& reads) const {
    const auto bits = static_cast<uint8_t>(*at++);
    const auto* format = LoadAt<const Format*>(std::exchange(at, at + sizeof(void*)));
    const SourceBytes origin{ReadPart(at), format};
    const std::span<Field> fields = Fields(++at, reads);
    const bool has_unknown = (bits & kHasUnknownFields) != 0;
    return (bits & kIsUnchanged) == 0
               ? Value::WithOrigin(fields, origin, has_unknown)
               : Value::ObjectInRoom(fields, origin).WithUnknownFields(has_unknown);
  }

  Value FromSource(char tag, const char*& at, const FieldSet& reads) const {
    const char kind = *at++;
    Value::Outline outline{static_cast<Kind>(kind & ~kHasUnknownFields)};
    outline.depth = ReadVarint(at);
    outline.json_size = ReadVarint(at);
    outline.source.bytes = ReadPart(at);
    if (tag == kForeign)
      outline.source.format = LoadAt<const Format*>(std::exchange(at, at + sizeof(void*)));
    const Value deferred = Value::Deferred(outline, arena_);
    return (reads.is_empty() ? deferred : Expand(deferred, reads, parser_, arena_))
        .WithUnknownFields((kind & kHasUnknownFields) != 0);
  }

  JsonParser& parser_;
  Arena& arena_;
};

}  // namespace

void Pack(Value value, Buffer& out) { PackValue<true>(value, out); }

void PackDecoded(Value value, Buffer& out) { PackValue<false>(value, out); }

Value Unpack(const char*& packed, const FieldSet& reads, JsonParser& parser, Arena& arena) {
  return Unpacker(parser, arena).Next(packed, reads);
}

}  // namespace sluice
