#include "codec/typed/messages.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/numbers/doubles.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

absl::Status InField(absl::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat("in ", Code(name), ", ", status.message()));
}

absl::StatusOr<Value> FromFinite(double number, Arena& arena) {
  if (std::isfinite(number)) return FromDouble(number, arena);
  return absl::InvalidArgumentError(
      absl::StrCat(std::isnan(number) ? "NaN" : "Infinity", " is not a JSON number"));
}

template <typename Messages>
absl::StatusOr<Value> FromList(const Messages& messages, Arena& arena) {
  ValueList items;
  for (const auto& message : messages) {
    ASSIGN_OR_RETURN(items.emplace_back(), FromProto(message, arena));
  }
  return Value::Array(items, arena);
}

template <typename Message>
absl::Status AddField(const std::string& name, const Message& message, FieldList& fields,
                      Arena& arena) {
  const absl::StatusOr<Value> value = FromProto(message, arena);
  if (value.ok()) fields.push_back({Value::Text(name, arena), *value});
  return InField(name, value.status());
}

}  // namespace

absl::StatusOr<Value> FromProto(const v1::Value& message, Arena& arena) {
  switch (message.kind_case()) {
    case v1::Value::kBoolValue:
      return Value::Bool(message.bool_value());
    case v1::Value::kIntValue:
      return Value::Integer(message.int_value(), arena);
    case v1::Value::kDoubleValue:
      return FromFinite(message.double_value(), arena);
    case v1::Value::kDecimalValue:
      if (IsJsonNumber(message.decimal_value())) return Value::Number(message.decimal_value());
      return absl::InvalidArgumentError(
          absl::StrCat("the decimal ", Code(message.decimal_value()), " is not a JSON number"));
    case v1::Value::kStringValue:
      return Value::Text(message.string_value(), arena);
    case v1::Value::kListValue:
      return FromList(message.list_value().values(), arena);
    case v1::Value::kRecordValue:
      return FromProto(message.record_value(), arena);
    default:
      return Value::Null();
  }
}

absl::StatusOr<Value> FromProto(const v1::Record& message, Arena& arena) {
  FieldList fields;
  for (const v1::NamedValue& field : message.fields()) {
    RETURN_IF_ERROR(AddField(field.name(), field.value(), fields, arena));
  }
  return Value::Object(MergeRepeatedNames(fields), arena);
}

absl::StatusOr<Value> FromProto(const pb::Value& message, Arena& arena) {
  switch (message.kind_case()) {
    case pb::Value::kBoolValue:
      return Value::Bool(message.bool_value());
    case pb::Value::kNumberValue:
      return FromFinite(message.number_value(), arena);
    case pb::Value::kStringValue:
      return Value::Text(message.string_value(), arena);
    case pb::Value::kListValue:
      return FromList(message.list_value().values(), arena);
    case pb::Value::kStructValue:
      break;
    default:
      return Value::Null();
  }
  FieldList fields;
  // A map's own order varies from run to run.
  std::vector<const pb::MapPair<std::string, pb::Value>*> entries;
  for (const auto& entry : message.struct_value().fields()) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(), [](auto* a, auto* b) { return a->first < b->first; });
  for (const auto* entry : entries)
    RETURN_IF_ERROR(AddField(entry->first, entry->second, fields, arena));
  return Value::Object(fields, arena);
}

}  // namespace sluice
