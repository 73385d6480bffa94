#include "codec/messages/reader.h"

#include <new>

#include "codec/messages/occurrences.h"
#include "codec/messages/scalars.h"
#include "codec/messages/times.h"
#include "record/fields.h"

namespace sluice {
namespace {

using Form = MessageType::Form;

size_t CountElements(const FieldType& field, absl::string_view occurrences) {
  size_t count = 0;
  ForEachElement(field, occurrences, [&](absl::string_view /*bytes*/) { ++count; });
  return count;
}

uint64_t NumberIn(const Slot& slot) {
  const char* at = slot.data;
  return slot.is_set() ? ReadVarint(at) : 0;
}

// The usual integers, which arithmetic can take as they are. Missing for anything else.
Value ReadAsBinary(const FieldType& field, const char* wire) {
  if (field.kind > ElementKind::kUint64) return {};
  const uint64_t number = ReadVarint(wire);
  const bool is_wide = field.kind == ElementKind::kInt64 || field.kind == ElementKind::kUint64;
  return number >> (is_wide ? 59 : 31) == 0 ? Value::Binary(static_cast<int64_t>(number)) : Value();
}

}  // namespace

const FieldSet& OneLevel() {
  static const FieldSet* const kOneLevel = [] {
    auto* level = new FieldSet;
    level->Elements();
    return level;
  }();
  return *kOneLevel;
}

[[gnu::always_inline]] inline Value MessageReader::OfField(const FieldType& field, const Slot& slot,
                                                           const FieldSet& reads) {
  if (!slot.is_set()) return field.unset;
  if (reads.is_empty() && field.deferred_format != nullptr) {
    return Value::Deferred(
               {field.deferred_kind, {slot.bytes(), field.deferred_format}, slot.size, slot.depth},
               arena_)
        .WithUnknownFields(slot.has_unknown);
  }
  if (field.is_repeated) return Repeated(field, slot.bytes(), reads);
  if (field.message != nullptr) return Message(*field.message, slot.bytes(), reads);
  return ReadScalar(field, WireValue::Of(field.kind, slot.bytes()), arena_);
}

std::span<Field> MessageReader::Fields(std::span<const FieldRead> fields, const Slots& slots) {
  Field* const room = Value::RoomForFields(fields.size(), arena_);
  Field* next = room;
  for (const auto [field, reads] : fields) {
    const Value value = OfField(*field, slots[field->index], *reads);
    if (!value.is_missing()) new (next++) Field{field->name, value};
  }
  return {room, next};
}

Value MessageReader::Message(const MessageType& type, absl::string_view bytes,
                             const FieldSet& reads) {
  if (type.is_plain()) return Object(type, bytes, reads);
  Slots slots(type, arena_);
  walker_.Shallow(type, bytes, slots);
  const bool has_unknown = walker_.unknown_fields() > 0;
  return (type.form == Form::kAny ? Any(type, bytes) : WellKnown(type, bytes, slots, reads))
      .WithUnknownFields(has_unknown);
}

Value MessageReader::Object(const MessageType& type, absl::string_view bytes,
                            const FieldSet& reads) {
  Slots slots(type, arena_);
  // A deferred message must know its depth.
  if (reads.is_whole() || !type.has_messages) {
    walker_.Shallow(type, bytes, slots);
  } else {
    walker_.Deep(type, bytes, slots);
  }
  const bool has_unknown = walker_.unknown_fields() > 0;
  Field* const room = Value::RoomForFields(type.fields.size(), arena_);
  Field* next = room;
  for (const FieldType& field : type.fields) {
    const Slot& slot = slots[field.index];
    const Value value =
        slot.is_set() ? OfField(field, slot, reads.Find(field.name.text())) : field.unset;
    if (!value.is_missing()) new (next++) Field{field.name, value};
  }
  return Value::ObjectInRoom({room, next}, {bytes, &type}).WithUnknownFields(has_unknown);
}

Value MessageReader::Element(const FieldType& field, absl::string_view bytes,
                             const FieldSet& reads) {
  const MessageType* type = field.message;
  if (type == nullptr) return ReadScalar(field, WireValue::Of(field.kind, bytes), arena_);
  if (!reads.is_empty() || !type->is_plain())
    return Message(*type, bytes, reads.is_empty() ? FieldSet::Whole() : reads);
  walker_.Deep(*type, bytes);
  return Value::Deferred({Kind::kObject, {bytes, type}, bytes.size(), walker_.depth()}, arena_)
      .WithUnknownFields(walker_.unknown_fields() > 0);
}

const std::vector<FieldRead>* MessageReader::WantedFields(const FieldType& repeated,
                                                          const FieldSet& each) {
  const MessageType* type = repeated.message;
  if (type == nullptr || !type->is_plain() || !each.has_only_names() ||
      each.names().size() > Value::kMaxUnindexed)
    return nullptr;
  for (const Wanted& known : wanted_) {
    if (known.type == type && known.reads == &each) return &known.fields;
  }
  Wanted& wanted = wanted_.emplace_front(Wanted{type, &each});
  for (const FieldType& field : type->fields) {
    if (const FieldSet& reads = each.Find(field.name.text()); !reads.is_empty())
      wanted.fields.push_back({&field, &reads});
  }
  return &wanted.fields;
}

Value MessageReader::PartialElement(const MessageType& type, absl::string_view bytes,
                                    std::span<const FieldRead> fields) {
  Slots slots(type, arena_);
  size_t depth = type.least_depth;
  if (type.has_messages) {
    walker_.Deep(type, bytes, slots);
    depth = walker_.depth();
  } else {
    walker_.Shallow(type, bytes, slots);
  }
  const bool has_unknown = walker_.unknown_fields() > 0;
  Field* const room = Value::RoomForFields(fields.size(), arena_);
  Field* next = room;
  for (const auto [field, reads] : fields) {
    const Slot& slot = slots[field->index];
    Value value = slot.is_set() && !field->is_repeated ? ReadAsBinary(*field, slot.data) : Value();
    if (value.is_missing()) value = OfField(*field, slot, *reads);
    if (!value.is_missing()) new (next++) Field{field->name, value};
  }
  return Value::Partial({Kind::kObject, {bytes, &type}, bytes.size(), depth}, {room, next})
      .WithUnknownFields(has_unknown);
}

Value MessageReader::Repeated(const FieldType& field, absl::string_view occurrences,
                              const FieldSet& reads) {
  if (field.is_map) return Map(field, occurrences, reads);
  const FieldSet& each = reads.is_empty() ? FieldSet::Whole() : reads.OfElements();
  auto* const items =
      reinterpret_cast<Value*>(arena_.Allocate(CountElements(field, occurrences) * sizeof(Value)));
  Value* next = items;
  if (const std::vector<FieldRead>* wanted = WantedFields(field, each)) {
    ForEachElement(field, occurrences, [&](absl::string_view bytes) {
      new (next++) Value(PartialElement(*field.message, bytes, *wanted));
    });
  } else {
    ForEachElement(field, occurrences, [&](absl::string_view bytes) {
      new (next++) Value(Element(field, bytes, each));
    });
  }
  return Value::Array({items, next}, arena_, {occurrences, &field});
}

Value MessageReader::Map(const FieldType& field, absl::string_view occurrences,
                         const FieldSet& reads) {
  const MessageType& entry = *field.message;
  Field* const room = Value::RoomForFields(CountElements(field, occurrences), arena_);
  Field* next = room;
  bool is_readable = true;
  bool has_unknown = false;
  ForEachElement(field, occurrences, [&](absl::string_view bytes) {
    Slots slots(entry, arena_);
    walker_.Shallow(entry, bytes, slots);
    has_unknown = has_unknown || walker_.unknown_fields() > 0;
    Value key = OfField(entry.fields[0], slots[0], FieldSet::Whole());
    if (!key.is_text()) key = Value::PlainText(key.text());
    is_readable = is_readable && !key.has_unreadable();
    const FieldType& value = entry.fields[1];
    new (next++) Field{key, slots[1].is_set() || value.message != nullptr
                                ? Element(value, slots[1].bytes(), reads.Find(key.text()))
                                : value.unset};
  });
  if (!is_readable) return UnreadableBytes({occurrences, &field}, arena_);
  return Value::ObjectInRoom(MergeRepeatedNames({room, next}), {occurrences, &field})
      .WithUnknownFields(has_unknown);
}

Value MessageReader::WellKnown(const MessageType& type, absl::string_view bytes, const Slots& slots,
                               const FieldSet& reads) {
  const FieldSet& inner = reads.is_empty() ? FieldSet::Whole() : reads;
  if (type.form == Form::kWrapper) return OfField(type.fields[0], slots[0], inner);
  if (type.form == Form::kValue) {
    const size_t member = slots[type.fields.size()].size;
    return member == 0 ? Value::Null() : OfField(type.fields[member - 1], slots[member - 1], inner);
  }
  const SecondsAndNanos time{static_cast<int64_t>(NumberIn(slots[0])),
                             static_cast<int32_t>(NumberIn(slots[1]))};
  const Value value = (type.form == Form::kTimestamp ? ReadTimestamp : ReadDuration)(time, arena_);
  return value.is_missing() ? UnreadableBytes({bytes, &type}, arena_) : value;
}

[[gnu::noinline]] Value MessageReader::Any(const MessageType& type, absl::string_view bytes) {
  const AnyContent any(type, bytes, arena_);
  const SourceBytes source{bytes, &type};
  if (any.url.empty() && any.value.empty()) return Value::Object({}, arena_, source);
  if (any.type != nullptr &&
      (!walker_.Deep(*any.type, any.value) ||
       (walker_.may_lack_required() && !FindMissingRequired(*any.type, any.value, arena_).empty())))
    return UnreadableBytes(source, arena_);
  const Value held = any.type == nullptr ? Value::PlainText(Base64(any.value, arena_))
                                         : Message(*any.type, any.value, FieldSet::Whole());
  const Field nested{Value::PlainText("value"), held};
  const std::span<const Field> rest =
      any.type != nullptr && any.type->is_plain() ? held.fields() : std::span(&nested, 1);
  Field* const room = Value::RoomForFields(1 + rest.size(), arena_);
  new (room) Field{Value::PlainText("@type"), Value::Text(any.url, arena_)};
  return Value::ObjectInRoom({room, std::uninitialized_copy(rest.begin(), rest.end(), room + 1)},
                             source)
      .WithUnknownFields(held.has_unknown_fields());
}

Value MessageType::Expand(Value deferred, const FieldSet& reads, Arena& arena) const {
  return MessageReader(arena).Message(*this, deferred.source().bytes, reads);
}

Value FieldType::Expand(Value deferred, const FieldSet& reads, Arena& arena) const {
  return MessageReader(arena).Repeated(*this, deferred.source().bytes, reads);
}

}  // namespace sluice
