// The part of MessageWriter for the types that are not simply objects.

#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/wording.h"
#include "codec/messages/times.h"
#include "codec/messages/unknown_fields.h"
#include "codec/messages/writer.h"
#include "record/fields.h"

namespace sluice {
namespace {

using Form = MessageType::Form;

// The index of the member of google.protobuf.Value that holds `value`.
size_t MemberFor(Value value) {
  switch (value.kind()) {
    case Kind::kNumber:
      return 1;
    case Kind::kText:
      // NaN or an infinity, unless it is refused.
      return value.is_unreadable() ? 1 : 2;
    case Kind::kBool:
      return 3;
    case Kind::kObject:
      return 4;
    case Kind::kArray:
      return 5;
    default:
      return 0;
  }
}

}  // namespace

bool MessageWriter::WellKnown(const MessageType& type, Value value) {
  if (type.form == Form::kWrapper) return OfField(type.fields[0], value);
  value = Opened(value);
  if (type.form == Form::kValue) return Element(type.fields[MemberFor(value)], value, false);
  return type.form == Form::kAny ? Any(type, value) : Time(type, value);
}

bool MessageWriter::Time(const MessageType& type, Value value) {
  const bool is_timestamp = type.form == Form::kTimestamp;
  const std::optional<SecondsAndNanos> time = (is_timestamp ? ToTimestamp : ToDuration)(value);
  if (!time) {
    return RefuseValue(
        value, is_timestamp ? "a `Timestamp`: RFC 3339 text such as \"2026-03-01T09:30:00Z\", "
                              "or seconds, in the years 1 to 9999 and in whole nanoseconds"
                            : "a `Duration`: seconds, or text such as \"1.5s\", within "
                              "10,000 years and in whole nanoseconds");
  }
  for (const FieldType& field : type.fields) {
    const int64_t number = field.index == 0 ? time->seconds : time->nanos;
    if (number == 0) continue;
    out_.AppendVarint(field.tag);
    out_.AppendVarint(number);
  }
  return true;
}

bool MessageWriter::FieldMask(const MessageType& type, Value text) {
  if (text.is_unreadable()) return RefuseValue(text, "a `FieldMask`");
  for (const absl::string_view camel : absl::StrSplit(text.text(), ',', absl::SkipEmpty())) {
    std::string path;
    for (const char c : camel) {
      if (absl::ascii_isupper(c)) path += '_';
      path += absl::ascii_tolower(c);
    }
    if (!Element(type.fields[0], Value::CopyText(path, tools_.arena), false)) return false;
  }
  return true;
}

bool MessageWriter::Any(const MessageType& type, Value object) {
  if (!object.is_object()) return RefuseValue(object, "an object");
  if (object.fields().empty()) return true;
  const Value url = Opened(object.Find("@type"));
  if (!url.is_text()) return Refuse("an `Any` needs the URL of its type in `@type`");
  if (!Element(type.fields[0], url, true)) return FailIn("@type");
  const Value rest = WithField(object, Value::PlainText("@type"), {}, tools_.arena);
  const MessageType* held = type.FindByUrl(url.text());
  const Value value = rest.Find("value");
  const bool has_only_value = rest.fields().size() == 1 && !value.is_missing();
  const FieldType& field = type.fields[1];
  if (held != nullptr && held->is_plain() && (held->form != Form::kFieldMask || !has_only_value))
    return AppendNested(field.tag, out_, [&] { return Object(*held, object, rest.fields()); });
  if (!has_only_value) {
    return Refuse(absl::StrCat("an `Any` of ", held == nullptr ? "the unknown type " : "",
                               Code(url.text()), " has only `@type` and `value`"));
  }
  lost_fields_ += CountOwnUnknownFields(object, tools_.arena);
  return (held == nullptr ? Element(field, value, true) : Nested(field.tag, *held, value)) ||
         FailIn("value");
}

}  // namespace sluice
