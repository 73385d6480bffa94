#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "codec/list_decoder.h"
#include "codec/typed/dialects.h"
#include "codec/typed/messages.h"
#include "codec/typed/typed.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/numbers/doubles.h"
#include "record/packed.h"

namespace sluice {
namespace {

bool IsText(absl::string_view bytes) { return IsAscii(bytes) || IsValidUtf8(bytes); }

// Reads what protobuf's own writers give. It fails on anything else, valid or not, such as an
// unknown field.
//
// A value is *canonical* if the encoder would write just those bytes for it, in some order of a
// Struct's fields. Only such a value remembers its source, or is deferred.
template <typename Dialect>
class Reader {
 public:
  explicit Reader(Arena& arena) : arena_(arena) {}

  // The part of `parent` in the field `name` is read. Looking that up is left until it matters.
  Value Read(absl::string_view message, size_t depth, const FieldSet& parent, Value name = {}) {
    Payload payload;
    if (!Open(message, payload)) return Value::Error();
    const auto reads = [&]() -> const FieldSet& {
      return name.is_missing() ? parent : parent.Find(name.text());
    };
    switch (payload.tag) {
      case Dialect::kNull:
        return Value::Null();
      case Dialect::kBool:
        return Value::Bool(payload.number != 0);
      case Dialect::kInteger:
        return Value::Integer(
            google::protobuf::internal::WireFormatLite::ZigZagDecode64(payload.number), arena_);
      case Dialect::kText:
        if (IsPlainAscii(payload.bytes)) return Value::PlainText(payload.bytes);
        if (!IsText(payload.bytes)) return Value::Error();
        return reads().is_empty() ? Defer(Kind::kText, message, 0)
                                  : Value::Text(payload.bytes, arena_);
      case Dialect::kDouble:
      case Dialect::kDecimal:
        return Number(payload);
      default:
        return List(payload.tag == Dialect::kArray ? Kind::kArray : Kind::kObject, payload.bytes,
                    depth + 1, reads());
    }
  }

  Value List(Kind kind, absl::string_view list, size_t depth, const FieldSet& reads) {
    if (depth > kMaxTypedDepth) return Value::Error();
    deepest_ = 0;
    if (reads.is_empty() && !list.empty() && SkimList(kind, list, depth))
      return Defer(kind, list, deepest_ - depth + 1);
    return kind == Kind::kArray ? Array(list, depth) : Object(list, depth, reads);
  }

 private:
  // The one field of a value's message.
  struct Payload {
    uint32_t tag;
    uint64_t number = 0;
    absl::string_view bytes;
  };

  [[gnu::always_inline]] static bool Open(absl::string_view message, Payload& payload) {
    if (message.empty()) return false;
    payload.tag = static_cast<uint8_t>(message.front());
    message.remove_prefix(1);
    switch (payload.tag) {
      case Dialect::kText:
      case Dialect::kDecimal:
      case Dialect::kArray:
      case Dialect::kObject:
        return TakeBytes(message, payload.bytes) && message.empty();
      case Dialect::kInteger:
        return TakeVarint(message, payload.number) && message.empty();
      case Dialect::kDouble:
        payload.bytes = message;
        return message.size() == sizeof(double) && std::isfinite(LoadAt<double>(message.data()));
      case Dialect::kNull:
      case Dialect::kBool:
        return TakeVarint(message, payload.number) && message.empty() &&
               payload.number <= (payload.tag == Dialect::kBool ? 1 : 0);
      default:
        return false;
    }
  }

  [[gnu::always_inline]] static bool TakeEntry(absl::string_view& list, absl::string_view& name,
                                               absl::string_view& value) {
    absl::string_view entry;
    if (!TakeTagged(list, kElementTag, entry)) return false;
    if (!entry.empty() && entry.front() == Dialect::kName)
      return TakeTagged(entry, Dialect::kName, name) && TakeTagged(entry, Dialect::kValue, value) &&
             entry.empty();
    return TakeTagged(entry, Dialect::kValue, value) && TakeTagged(entry, Dialect::kName, name) &&
           entry.empty();
  }

  bool IsCanonical(const Payload& number) const {
    if (number.tag == Dialect::kDecimal)
      return !ToInt64(number.bytes) && !NearestDouble(number.bytes, arena_).is_spelled_alike;
    const auto value = LoadAt<double>(number.bytes.data());
    if (Dialect::kIsStruct) return value != 0 || !std::signbit(value);
    return std::abs(value) < 0x1p52 && static_cast<double>(static_cast<int64_t>(value)) != value;
  }

  Value Number(const Payload& number) {
    if (number.tag == Dialect::kDecimal && !IsJsonNumber(number.bytes)) return Value::Error();
    is_canonical_ = is_canonical_ && IsCanonical(number);
    return number.tag == Dialect::kDecimal
               ? Value::Number(number.bytes)
               : FromDouble(LoadAt<double>(number.bytes.data()), arena_);
  }

  Value Defer(Kind kind, absl::string_view bytes, size_t depth) {
    return Value::Deferred({kind, {bytes, &Dialect::format()}, bytes.size(), depth}, arena_);
  }

  // The source of a list whose parts have just been read. `was_canonical` is for those before it.
  SourceBytes Conclude(absl::string_view list, bool was_canonical) {
    const bool is_canonical = std::exchange(is_canonical_, is_canonical_ && was_canonical);
    return is_canonical ? SourceBytes{list, &Dialect::format()} : SourceBytes();
  }

  Value Array(absl::string_view list, size_t depth) {
    const bool was_canonical = std::exchange(is_canonical_, true);
    ValueList items;
    for (absl::string_view rest = list, item; !rest.empty();) {
      if (!TakeTagged(rest, kElementTag, item) ||
          items.emplace_back(Read(item, depth, FieldSet::Whole())).failed())
        return Value::Error();
    }
    return Value::Array(items, arena_, Conclude(list, was_canonical));
  }

  Value Object(absl::string_view list, size_t depth, const FieldSet& reads) {
    const bool was_canonical = std::exchange(is_canonical_, true);
    FieldList fields;
    for (absl::string_view rest = list, text, message; !rest.empty();) {
      if (!TakeEntry(rest, text, message)) return Value::Error();
      const bool is_plain = IsPlainAscii(text);
      if (!is_plain && !IsText(text)) return Value::Error();
      const Value name = is_plain ? Value::PlainText(text) : Value::Text(text, arena_);
      const Value value = Read(message, depth, reads, name);
      if (value.failed()) return value;
      fields.push_back({name, value});
    }
    if (MergeRepeatedNames(fields).size() < fields.size()) return Value::Error();
    // A map's own order varies from run to run.
    if (Dialect::kIsStruct) SortByName(fields);
    return Value::Object(fields, arena_, Conclude(list, was_canonical));
  }

  // These say whether it is valid and canonical, without decoding it.

  bool Skim(absl::string_view message, size_t depth) {
    Payload payload;
    if (!Open(message, payload)) return false;
    switch (payload.tag) {
      case Dialect::kText:
        return IsText(payload.bytes);
      case Dialect::kDecimal:
        return IsJsonNumber(payload.bytes) && IsCanonical(payload);
      case Dialect::kDouble:
        return IsCanonical(payload);
      case Dialect::kArray:
        return SkimList(Kind::kArray, payload.bytes, depth + 1);
      case Dialect::kObject:
        return SkimList(Kind::kObject, payload.bytes, depth + 1);
      default:
        return true;
    }
  }

  bool SkimList(Kind kind, absl::string_view list, size_t depth) {
    if (depth > kMaxTypedDepth) return false;
    deepest_ = std::max(deepest_, depth);
    NameFilter names;
    for (absl::string_view name, message; !list.empty();) {
      const bool is_taken = kind == Kind::kArray ? TakeTagged(list, kElementTag, message)
                                                 : TakeEntry(list, name, message) && IsText(name) &&
                                                       names.IsSurelyNew(name);
      if (!is_taken || !Skim(message, depth)) return false;
    }
    return true;
  }

  Arena& arena_;
  // Of the parts so far of the list that is being read.
  bool is_canonical_ = true;
  size_t deepest_ = 0;
};

template <typename Dialect>
class TypedFormat final : public Format {
 public:
  Value Expand(Value deferred, const FieldSet& reads, Arena& arena) const override {
    Reader<Dialect> reader(arena);
    const absl::string_view bytes = deferred.source().bytes;
    return deferred.is_container() ? reader.List(deferred.kind(), bytes, 1, reads)
                                   : reader.Read(bytes, 0, reads);
  }
};

// The plain way, through protobuf's own parser, which takes any valid message.
template <typename Message>
void DecodeMessage(absl::string_view element, const CodecTools& tools, Decoded& out) {
  // Protobuf makes a tree of small objects.
  constexpr size_t kTreeFactor = 16;
  Charge charge;
  charge.Reserve(kTreeFactor * element.size());
  Message message;
  if (!message.ParseFromArray(element.data(), static_cast<int>(element.size()))) {
    return out.Add(
        {.cause = absl::StrCat("the record is not a valid ", message.GetTypeName(),
                               "; it may have a string that is not UTF-8, or nest more than ",
                               kMaxTypedDepth, " levels"),
         .resumable = false});
  }
  Arena arena;
  const absl::StatusOr<Value> record = FromProto(message, arena);
  if (!record.ok()) {
    return out.Add({.cause = std::string(record.status().message()),
                    .text = tools.arena.Copy(message.ShortDebugString())});
  }
  if (const auto refusal = CheckLimits(record->json_size(), record->depth(), tools.limits))
    return out.Add(*refusal);
  if (!record->is_object()) {
    return out.Add(
        {.cause = absl::StrCat("a record must be an object, not ", KindPhrase(record->kind())),
         .text = tools.arena.Copy(record->Json(arena))});
  }
  // It points into the message.
  Buffer packed;
  PackDecoded(*record, packed);
  const char* copy = tools.arena.Copy(packed.view()).data();
  out.records.push_back(Unpack(copy, FieldSet::Whole(), tools.parser, tools.arena));
}

template <typename Dialect, typename Message>
void DecodeElement(absl::string_view element, const FieldSet& reads, const CodecTools& tools,
                   Decoded& out) {
  // A byte takes at most six as JSON. Near the limit, only decoding tells the size.
  const FieldSet& needed = 6 * element.size() < tools.limits.max_record ? reads : FieldSet::Whole();
  Reader<Dialect> reader(tools.arena);
  const Value record = Dialect::kIsStruct ? reader.Read(element, 0, needed)
                                          : reader.List(Kind::kObject, element, 1, needed);
  if (!record.is_object()) return DecodeMessage<Message>(element, tools, out);
  if (record.json_size() <= tools.limits.max_record && record.depth() <= tools.limits.max_depth)
    return out.records.push_back(record);
  out.Add(*CheckLimits(record.json_size(), record.depth(), tools.limits));
}

}  // namespace

const Format& RecordDialect::format() {
  static const auto* const kFormat = new TypedFormat<RecordDialect>;
  return *kFormat;
}

const Format& StructDialect::format() {
  static const auto* const kFormat = new TypedFormat<StructDialect>;
  return *kFormat;
}

std::unique_ptr<Decoder> NewRecordDecoder(const Limits& /*limits*/) {
  return NewListDecoder(DecodeElement<RecordDialect, v1::Record>);
}

std::unique_ptr<Decoder> NewStructDecoder(const Limits& /*limits*/) {
  return NewListDecoder(DecodeElement<StructDialect, google::protobuf::Value>);
}

}  // namespace sluice
