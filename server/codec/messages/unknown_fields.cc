#include "codec/messages/unknown_fields.h"

#include "codec/messages/occurrences.h"
#include "codec/messages/types.h"
#include "codec/messages/walker.h"

namespace sluice {
namespace {

// The message that an object was read from. For an Any, that is the one in it.
struct Origin {
  Origin(Value object, Arena& arena)
      : type(dynamic_cast<const MessageType*>(object.start().format)), bytes(object.start().bytes) {
    if (type == nullptr || type->form != MessageType::Form::kAny) return;
    const AnyContent any(*type, bytes, arena);
    type = any.type != nullptr && any.type->is_plain() ? any.type : nullptr;
    bytes = any.value;
  }

  size_t Walk(Arena& arena, Buffer* out) const {
    if (type == nullptr) return 0;
    Slots slots(*type, arena);
    Walker walker(arena);
    walker.Shallow(*type, bytes, slots, out);
    return walker.unknown_fields();
  }

  const MessageType* type;
  absl::string_view bytes;
};

}  // namespace

size_t CountOwnUnknownFields(Value object, Arena& arena) {
  if (!object.has_unknown_fields()) return 0;
  const Arena::Scope scope(arena);
  return Origin(object, arena).Walk(arena, nullptr);
}

size_t CountUnknownFields(Value value, Arena& arena) {
  if (!value.has_unknown_fields()) return 0;
  if (const SourceBytes source = value.source();
      !source.bytes.empty() && source.format != nullptr && source.format->has_schema()) {
    const Arena::Scope scope(arena);
    const auto* field = dynamic_cast<const FieldType*>(source.format);
    Walker walker(arena);
    walker.Deep(field == nullptr ? static_cast<const MessageType&>(*source.format) : *field->owner,
                source.bytes);
    return walker.unknown_fields();
  }
  size_t count = CountOwnUnknownFields(value, arena);
  for (const Value item : value.items()) count += CountUnknownFields(item, arena);
  for (const Field& field : value.fields()) count += CountUnknownFields(field.value, arena);
  return count;
}

bool AppendUnknownFields(Value object, const MessageType& type, Arena& arena, Buffer& out) {
  const Origin origin(object, arena);
  if (origin.type == &type) origin.Walk(arena, &out);
  return origin.type == &type;
}

bool HidesField(Value object, absl::string_view name, Arena& arena) {
  if (!object.has_unknown_fields()) return false;
  const Arena::Scope scope(arena);
  const Origin origin(object, arena);
  const FieldType* field = origin.type == nullptr ? nullptr : origin.type->FindField(name);
  if (field == nullptr) return false;
  Buffer unknown;
  origin.Walk(arena, &unknown);
  for (const char* at = unknown.data(); at != unknown.view().end();) {
    const auto tag = static_cast<uint32_t>(ReadVarint(at));
    if (tag >> 3 == field->tag >> 3) return true;
    TakeElement(static_cast<WireType>(tag & 7), at);
  }
  return false;
}

absl::string_view OnlyUnknownFields(Value object, Arena& arena) {
  if (!object.has_unknown_fields()) return "";
  const Origin origin(object, arena);
  Buffer unknown;
  origin.Walk(arena, &unknown);
  if (unknown.empty() || origin.type == object.start().format) return arena.Copy(unknown.view());
  const auto& any = static_cast<const MessageType&>(*object.start().format);
  Buffer wrapped;
  wrapped.AppendVarint(any.fields[0].tag);
  wrapped.AppendPart(AnyContent(any, object.start().bytes, arena).url);
  wrapped.AppendVarint(any.fields[1].tag);
  wrapped.AppendPart(unknown.view());
  return arena.Copy(wrapped.view());
}

}  // namespace sluice
