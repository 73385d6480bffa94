#include "record/enumeration.h"

#include <algorithm>

#include "record/fields.h"

namespace sluice {

bool HoldsEnum(Value value) {
  return value.is_enum() || std::ranges::any_of(value.items(), HoldsEnum) ||
         std::ranges::any_of(value.fields(), HoldsEnum, &Field::value);
}

void Enumeration::Add(absl::string_view name, int32_t number, Arena& arena) {
  Value& value = static_cast<uint32_t>(number) < dense_.size() ? dense_[number] : sparse_[number];
  if (value.is_missing()) value = Value::Enum(Value::PlainText(name), *this, number, arena);
  by_name_[name] = value;
}

std::vector<std::string> Enumeration::Names() const {
  std::vector<std::string> names;
  names.reserve(by_name_.size());
  for (const auto& [name, value] : by_name_) names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

Value WithoutEnums(Value value, Arena& arena) {
  if (!HoldsEnum(value)) return value;
  if (value.is_enum()) return value.Bare();
  return WithEachPart(value, arena, [&](Value part) { return WithoutEnums(part, arena); });
}

}  // namespace sluice
