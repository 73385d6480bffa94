#include "steps/support/scrubbing.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/messages/types.h"
#include "codec/messages/unknown_fields.h"
#include "record/fields.h"

namespace sluice {

std::string WhyOpaque(Value value) {
  const Format* format = value.start().format;
  if (!format->has_schema()) return "";
  const bool may_be_any = !value.fields().empty() && value.fields()[0].name.text() == "@type";
  if (!value.is_unreadable() && !may_be_any) return "";
  const auto* type = dynamic_cast<const MessageType*>(format);
  const bool is_any = type != nullptr && type->form == MessageType::Form::kAny;
  if (value.is_unreadable()) {
    const bool is_map = type == nullptr;
    return is_any || is_map || value.has_unknown_fields() ? format->WhyUnreadable(value) : "";
  }
  const absl::string_view url = value.Find("@type").text();
  if (!is_any || type->FindByUrl(url) != nullptr) return "";
  return absl::StrCat("an `Any` of the unknown type ", Code(url));
}

Value WithoutSource(Value container, bool keeps_unknown_fields, Arena& arena) {
  if (!MayHideData(container)) return container;
  if (container.is_array()) return Value::Array(container.items(), arena);
  const std::span<const Field> fields = container.fields();
  const bool drops = !keeps_unknown_fields && container.has_unknown_fields();
  if (!drops) {
    return container.source_fields() == Value::kChanged ? container
                                                        : container.Changed(fields, arena);
  }
  Field* const room = Value::RoomForFields(fields.size(), arena);
  return Value::WithOrigin({room, std::uninitialized_copy(fields.begin(), fields.end(), room)},
                           container.start(), /*has_unknown_fields=*/false);
}

Value WithoutSources(Value value, Arena& arena) {
  if (!value.is_container() || !MayHideData(value)) return value;
  return WithEachPart(value, arena, [&](Value part) { return WithoutSources(part, arena); });
}

size_t CountDroppedFields(Value container, Arena& arena) {
  size_t count = CountOwnUnknownFields(container, arena);
  // A well-known type that was read as a mere value has lost them once its container has changed.
  if (!container.has_unknown_fields() || container.source_fields() == Value::kChanged) return count;
  bool is_inherited = false;
  const auto look_at = [&](Value part) {
    if (!part.has_unknown_fields()) return;
    is_inherited = true;
    if (!part.is_container() || !MayHideData(part)) ++count;
  };
  for (const Value item : container.items()) look_at(item);
  const std::span<const Field> fields = container.fields();
  for (const Field& field :
       fields.first(container.extends_origin() ? container.source_fields() : fields.size()))
    look_at(field.value);
  return count == 0 && !is_inherited && !container.extends_origin() ? 1 : count;
}

}  // namespace sluice
