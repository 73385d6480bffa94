#include "codec/messages/writer.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "codec/list_decoder.h"
#include "codec/messages/reader.h"
#include "codec/messages/unknown_fields.h"
#include "record/cell.h"
#include "record/expand.h"
#include "record/json/json_text.h"
#include "record/key.h"

namespace sluice {
namespace {

// Whether `value` is unchanged, and has its bytes in that format.
bool IsIn(const Format* format, Value value) {
  const SourceBytes source = value.source();
  return source.format == format && format != nullptr &&
         (!source.bytes.empty() || value.is_deferred());
}

// For most fields, null means that they are not set.
bool HoldsNull(const FieldType& field) {
  return (field.message != nullptr && field.message->form == MessageType::Form::kValue) ||
         field.is_null;
}

bool LeavesUnset(const FieldType& field, Value value) {
  if (value.is_cell()) [[unlikely]]
    return WireTypeOf(field.kind) != WireType::kBytes && IsBlank(value);
  return value.is_null() && (field.is_repeated || !HoldsNull(field));
}

// A cell as the kind of value that the field takes, if it spells that.
Value CellFor(const FieldType& field, Value cell, Arena& arena) {
  if (WireTypeOf(field.kind) == WireType::kBytes) return cell;
  const Value value =
      field.kind == ElementKind::kBool ? BoolInCell(cell) : NumberInCell(cell, arena);
  return value.is_null() || value.failed() ? cell : value;
}

// A bit for each of a type's fields and oneofs.
class Seen {
 public:
  Seen(const MessageType& type, Arena& arena) {
    if (type.slots <= 64) return;
    const size_t count = type.slots / 64 + 1;
    words_ = reinterpret_cast<uint64_t*>(arena.Allocate(count * sizeof(uint64_t)));
    std::fill_n(words_, count, 0);
  }

  // False if it was there already.
  bool Add(size_t index) {
    const uint64_t bit = uint64_t{1} << index % 64;
    uint64_t& word = words_[index / 64];
    return (std::exchange(word, word | bit) & bit) == 0;
  }

 private:
  uint64_t first_ = 0;
  uint64_t* words_ = &first_;
};

}  // namespace

absl::Status MessageWriter::Record(const MessageType& type, Value record) {
  const Arena::Scope scope(tools_.arena);
  const size_t before = out_.size();
  if (Nested(kElementTag, type, record)) return absl::OkStatus();
  out_.Truncate(before);
  const std::string place = Code(absl::StripPrefix(path_, "."));
  return absl::InvalidArgumentError(absl::StrCat("the record doesn't fit ", Code(type.name), ": ",
                                                 path_.empty() ? "" : "in " + place + ", ",
                                                 fault_));
}

bool MessageWriter::Nested(uint32_t tag, const MessageType& type, Value value) {
  if (static_cast<WireType>(tag & 7) == WireType::kBytes)
    return AppendNested(tag, out_, [&] { return Message(type, value); });
  out_.AppendVarint(tag);
  const bool fits = Message(type, value);
  out_.AppendVarint(WireTag(tag >> 3, WireType::kEndGroup));
  return fits;
}

bool MessageWriter::Message(const MessageType& type, Value value) {
  if (IsIn(&type, value)) {
    out_.Append(value.source().bytes);
    return true;
  }
  if (!type.is_plain()) return WellKnown(type, value);
  value = Opened(value);
  if (type.form == MessageType::Form::kFieldMask && value.is_text()) return FieldMask(type, value);
  if (!value.is_object()) return RefuseValue(value, "an object");
  if (!CanAppend(type, value)) return Object(type, value, value.fields());
  out_.Append(value.start().bytes);
  return std::ranges::all_of(value.fields().subspan(value.source_fields()), [&](const Field& more) {
    const FieldType& field = *type.FindField(more.name.text());
    return LeavesUnset(field, more.value) || OfField(field, more.value) || FailIn(more.name.text());
  });
}

bool MessageWriter::CanAppend(const MessageType& type, Value object) {
  if (object.start().format != &type || !object.extends_origin()) return false;
  return std::ranges::all_of(object.fields().subspan(object.source_fields()),
                             [&](const Field& more) {
                               const FieldType* field = type.FindField(more.name.text());
                               return field != nullptr && field->oneof_index == field->index &&
                                      SameBytes(field->name.text(), more.name.text());
                             });
}

bool MessageWriter::Object(const MessageType& type, Value object, std::span<const Field> fields) {
  Seen seen(type, tools_.arena);
  size_t required = 0;
  // Most come in the order in which they are declared.
  size_t likely = 0;
  for (const Field& given : fields) {
    const absl::string_view name = given.name.text();
    const FieldType* field =
        likely < type.fields.size() && SameBytes(type.fields[likely].name.text(), name)
            ? &type.fields[likely]
            : type.FindField(name);
    if (field == nullptr) return RefuseName(type, name);
    likely = field->index + 1;
    if (LeavesUnset(*field, given.value)) continue;
    if (!seen.Add(field->oneof_index)) return RefuseSecond(*field, {fields.data(), &given + 1});
    if (field->is_required) ++required;
    if (!OfField(*field, given.value)) return FailIn(name);
  }
  if (required != type.required_count) return RefuseIncomplete(type, fields);
  if (object.has_unknown_fields() && !AppendUnknownFields(object, type, tools_.arena, out_))
    lost_fields_ += CountOwnUnknownFields(object, tools_.arena);
  return true;
}

bool MessageWriter::OfField(const FieldType& field, Value value) {
  return field.is_repeated ? Repeated(field, value)
                           : Element(field, value, !field.unset.is_missing());
}

bool MessageWriter::Repeated(const FieldType& field, Value value) {
  if (IsIn(&field, value)) {
    out_.Append(value.source().bytes);
    return true;
  }
  value = Opened(value);
  if (value.kind() != field.unset.kind()) return RefuseValue(value, KindPhrase(field.unset.kind()));
  if (value.is_object()) lost_fields_ += CountOwnUnknownFields(value, tools_.arena);
  for (const Field& entry : value.fields()) {
    if (!AppendNested(field.tag, out_, [&] { return Entry(field, entry); }))
      return FailIn(entry.name.text());
  }
  const std::span<const Value> items = value.items();
  const auto write_items = [&] {
    for (size_t i = 0; i < items.size(); ++i) {
      WireValue wire;
      if (!(field.is_packed ? Scalar(field, items[i], wire) : Element(field, items[i], false)))
        return FailAt(i);
      if (field.is_packed) Append(field.kind, wire);
    }
    return true;
  };
  if (!field.is_packed || items.empty()) return write_items();
  return AppendNested(WireTag(field.tag >> 3, WireType::kBytes), out_, write_items);
}

bool MessageWriter::Entry(const FieldType& field, const Field& entry) {
  const FieldType& key_field = field.message->fields[0];
  const absl::string_view text = entry.name.text();
  Value key = entry.name;
  if (key_field.kind == ElementKind::kBool) {
    if (text == "true" || text == "false") key = Value::Bool(text == "true");
  } else if (WireTypeOf(key_field.kind) != WireType::kBytes) {
    // Otherwise two names could be one key.
    if (text == "-0" || !std::ranges::all_of(absl::StripPrefix(text, "-"), IsDigit))
      return Refuse("the key is not a whole number");
  }
  return Element(key_field, key, false) && Element(field.message->fields[1], entry.value, false);
}

bool MessageWriter::Element(const FieldType& field, Value value, bool omits_zero) {
  if (field.message != nullptr) return Nested(field.tag, *field.message, value);
  WireValue wire;
  if (!Scalar(field, value, wire)) return false;
  if (omits_zero && wire.is_zero()) return true;
  out_.AppendVarint(field.tag);
  Append(field.kind, wire);
  return true;
}

bool MessageWriter::Scalar(const FieldType& field, Value value, WireValue& wire) {
  if (IsIn(field.element_format, value)) {
    wire = WireValue::Of(field.kind, value.source().bytes);
    return true;
  }
  value = Opened(value);
  if (value.is_cell()) [[unlikely]]
    value = CellFor(field, value, tools_.arena);
  const bool is_real = field.kind == ElementKind::kFloat || field.kind == ElementKind::kDouble;
  // A real's stand-in is what protobuf's JSON writes for it.
  if (value.is_unreadable() && !is_real) return RefuseValue(value, "a value of this field");
  return ToWire(field, value, tools_.arena, wire, fault_);
}

void MessageWriter::Append(ElementKind kind, WireValue wire) {
  switch (WireTypeOf(kind)) {
    case WireType::kVarint:
      return out_.AppendVarint(wire.number);
    case WireType::kFixed32:
      return out_.Append(BytesOf(static_cast<uint32_t>(wire.number)));
    case WireType::kFixed64:
      return out_.Append(BytesOf(wire.number));
    default:
      return out_.AppendPart(wire.bytes);
  }
}

Value MessageWriter::Opened(Value value) const {
  if (!value.is_deferred()) return value;
  const Format* format = value.source().format;
  return Expand(value, format != nullptr && format->has_schema() ? OneLevel() : FieldSet::Whole(),
                tools_.parser, tools_.arena);
}

[[gnu::cold]] bool MessageWriter::Refuse(std::string fault) {
  fault_ = std::move(fault);
  return false;
}

[[gnu::cold]] bool MessageWriter::RefuseValue(Value value, absl::string_view wanted) {
  return Refuse(absl::StrCat(
      value.is_unreadable() ? value.source().format->WhyUnreadable(value) : Describe(value),
      " is not ", wanted));
}

[[gnu::cold]] bool MessageWriter::RefuseName(const MessageType& type, absl::string_view name) {
  std::vector<std::string> names;
  for (const FieldType& field : type.fields) names.emplace_back(field.name.text());
  const std::string suggestion = DidYouMean(name, names);
  return Refuse(
      absl::StrCat("there is no field ", Code(name), " in ", Code(type.name),
                   suggestion.empty() ? "; leave it out with `keep` or `remove`" : suggestion));
}

[[gnu::cold]] bool MessageWriter::RefuseSecond(const FieldType& field,
                                               std::span<const Field> up_to_it) {
  const auto type_of = [&](const Field& given) {
    return field.owner->FindField(given.name.text());
  };
  const Field& first = *std::ranges::find_if(up_to_it, [&](const Field& given) {
    return type_of(given)->oneof_index == field.oneof_index &&
           !LeavesUnset(*type_of(given), given.value);
  });
  return Refuse(absl::StrCat(Code(first.name.text()), " and ", Code(up_to_it.back().name.text()),
                             type_of(first) == &field
                                 ? " are the same field"
                                 : " are in one `oneof`, so only one can be set"));
}

[[gnu::cold]] bool MessageWriter::RefuseIncomplete(const MessageType& type,
                                                   std::span<const Field> fields) {
  const FieldType& missing = *std::ranges::find_if(type.fields, [&](const FieldType& field) {
    return field.is_required && std::ranges::none_of(fields, [&](const Field& given) {
             return type.FindField(given.name.text()) == &field && !LeavesUnset(field, given.value);
           });
  });
  return Refuse(absl::StrCat("the required field ", Code(missing.name.text()), " is not set"));
}

[[gnu::cold]] bool MessageWriter::FailIn(absl::string_view name) {
  path_ = absl::StrCat(".", Shorten(name, 100), path_);
  return false;
}

[[gnu::cold]] bool MessageWriter::FailAt(size_t index) {
  path_ = absl::StrCat("[", index, "]", path_);
  return false;
}

}  // namespace sluice
