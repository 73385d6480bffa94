#include "codec/messages/types.h"

namespace sluice {

Action MessageType::SparseActionAt(uint32_t tag) const {
  const auto found = sparse_actions.find(tag);
  return found == sparse_actions.end() ? Action() : found->second;
}

const MessageType* MessageType::FindByUrl(absl::string_view url) const {
  const size_t slash = url.rfind('/');
  return slash == absl::string_view::npos ? nullptr : set->FindType(url.substr(slash + 1));
}

std::string FieldType::WhyUnreadable(Value /*value*/) const {
  return "a map with a key that is not UTF-8";
}

std::string MessageType::WhyUnreadable(Value /*value*/) const {
  if (form == Form::kAny) return "an `Any` whose value is not a valid message of its type";
  return form == Form::kTimestamp ? "a `Timestamp` that is out of range"
                                  : "a `Duration` that is out of range";
}

bool MessageType::Declares(absl::string_view field_name) const {
  const FieldType* field = FindField(field_name);
  return field != nullptr && field->name.text() == field_name;
}

Value MessageType::DefaultOf(absl::string_view field_name) const {
  const FieldType* field = has_defaults ? FindField(field_name) : nullptr;
  return field != nullptr && field->name.text() == field_name ? field->declared_default : Value();
}

}  // namespace sluice
