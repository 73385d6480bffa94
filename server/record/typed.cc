#include "record/typed.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/decimal.h"
#include "record/digits.h"
#include "record/fields.h"
#include "record/json_text.h"
#include "record/json_tokens.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// Protobuf parsers stop at 100 nested messages. A level takes three, and the envelope a few.
constexpr size_t kMaxDepth = 30;

absl::Status InField(absl::string_view name, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::InvalidArgumentError(absl::StrCat("in ", Code(name), ", ", status.message()));
}

// The shortest number that reads back as `number`.
Value FromDouble(double number, Arena& arena) {
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr;
  return Digits::Parse({text.data(), static_cast<size_t>(end - text.data())}).ToValue(arena);
}

absl::StatusOr<Value> FromFinite(double number, Arena& arena) {
  if (std::isfinite(number)) return FromDouble(number, arena);
  return absl::InvalidArgumentError(
      absl::StrCat(std::isnan(number) ? "NaN" : "Infinity", " is not a JSON number"));
}

template <typename Number>
std::optional<Number> ParseWhole(absl::string_view spelling) {
  Number number{};
  const auto [end, error] = std::from_chars(spelling.begin(), spelling.end(), number);
  if (error != std::errc() || end != spelling.end()) return std::nullopt;
  return number;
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

absl::Status CheckText(Value text) {
  if (IsValidUtf8(text.text())) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      Describe(text), " has half a surrogate pair, which only the JSON encodings can hold"));
}

absl::Status CheckDepth(Value value) {
  if (value.depth() <= kMaxDepth) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("the record nests more than ", kMaxDepth,
                   " levels deep, which only the JSON encodings can hold"));
}

// Writes what the two kinds of message spell alike: all but numbers and objects.
template <typename Message>
absl::Status ToCommonProto(Value value, Message& message) {
  if (value.is_bool()) {
    message.set_bool_value(value.is_true());
  } else if (value.is_text()) {
    RETURN_IF_ERROR(CheckText(value));
    message.set_string_value(std::string(value.text()));
  } else if (value.is_array()) {
    auto& list = *message.mutable_list_value();
    for (const Value item : value.items()) RETURN_IF_ERROR(ToProto(item, *list.add_values()));
  } else {
    message.set_null_value(pb::NULL_VALUE);
  }
  return absl::OkStatus();
}

// The double nearest to a JSON number, and what reading it back would give.
struct NearestDouble {
  explicit NearestDouble(absl::string_view spelling) {
    const std::optional<double> parsed = ParseWhole<double>(spelling);
    if (!parsed) return;
    number = *parsed;
    thread_local Arena arena;
    const Arena::Scope scope(arena);
    const absl::string_view back = FromDouble(number, arena).text();
    spelled_alike = back == spelling;
    equal = spelled_alike || CompareNumbers(back, spelling) == 0;
  }

  double number = 0;
  bool equal = false;
  bool spelled_alike = false;
};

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
  // A map's own order varies from run to run.
  std::vector<const pb::MapPair<std::string, pb::Value>*> entries;
  for (const auto& entry : message.struct_value().fields()) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(), [](auto* a, auto* b) { return a->first < b->first; });
  FieldList fields;
  for (const auto* entry : entries)
    RETURN_IF_ERROR(AddField(entry->first, entry->second, fields, arena));
  return Value::Object(fields, arena);
}

absl::Status ToProto(Value value, v1::Value& message) {
  if (value.is_object()) return ToProto(value, *message.mutable_record_value());
  if (!value.is_number()) return ToCommonProto(value, message);
  const absl::string_view spelling = value.text();
  if (const auto integer = ParseWhole<int64_t>(spelling); integer && spelling != "-0") {
    message.set_int_value(*integer);
  } else if (const NearestDouble nearest(spelling); nearest.spelled_alike) {
    message.set_double_value(nearest.number);
  } else {
    message.set_decimal_value(std::string(spelling));
  }
  return absl::OkStatus();
}

absl::Status ToProto(Value record, v1::Record& message) {
  RETURN_IF_ERROR(CheckDepth(record));
  for (const Field& field : record.fields()) {
    RETURN_IF_ERROR(CheckText(field.name));
    v1::NamedValue& named = *message.add_fields();
    named.set_name(std::string(field.name.text()));
    RETURN_IF_ERROR(InField(field.name.text(), ToProto(field.value, *named.mutable_value())));
  }
  return absl::OkStatus();
}

absl::Status ToProto(Value value, pb::Value& message) {
  RETURN_IF_ERROR(CheckDepth(value));
  if (value.is_object()) {
    auto& fields = *message.mutable_struct_value()->mutable_fields();
    for (const Field& field : value.fields()) {
      RETURN_IF_ERROR(CheckText(field.name));
      const absl::string_view name = field.name.text();
      RETURN_IF_ERROR(InField(name, ToProto(field.value, fields[std::string(name)])));
    }
    return absl::OkStatus();
  }
  if (!value.is_number()) return ToCommonProto(value, message);
  const NearestDouble nearest(value.text());
  if (!nearest.equal) {
    return absl::InvalidArgumentError(absl::StrCat(
        Describe(value), " doesn't fit a double exactly; use another encoding than structs"));
  }
  message.set_number_value(nearest.number);
  return absl::OkStatus();
}

}  // namespace sluice
