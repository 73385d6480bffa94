// What a message should be as a record, worked out from protobuf's own parser and reflection.
#pragma once

#include <google/protobuf/text_format.h>
#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "record/json/json_text.h"
#include "tests/messages/schema.h"

namespace sluice {

class Oracle {
 public:
  // With unknown fields, the text is only for comparing.
  Oracle(Schema& schema, const pb::Message& message, bool shows_unknown = false)
      : schema_(schema), shows_unknown_(shows_unknown) {
    json = Message(message);
  }

  std::string json;
  // It has a part that JSON can't hold.
  bool is_unreadable = false;
  // It has a map entry on which DynamicMessage differs from generated code, which Sluice follows:
  // with an undeclared number of a proto2 enum, or without a value that has required fields.
  bool is_disputed = false;

 private:
  using Field = pb::FieldDescriptor;

  std::string Unreadable(const std::string& bytes) {
    is_unreadable = true;
    return QuoteJson(absl::BytesToHexString(bytes));
  }

  template <typename Number>
  std::string Real(Number number) {
    std::array<char, 40> text{};
    const std::string shortest(
        text.data(),
        std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr);
    return std::isfinite(number) ? shortest : Unreadable(shortest);
  }

  // `i` is negative for a single field.
  std::string Element(const pb::Message& m, const Field* f, int i = -1) {
    const pb::Reflection& r = *m.GetReflection();
#define GET(Type) (i < 0 ? r.Get##Type(m, f) : r.GetRepeated##Type(m, f, i))
    switch (f->cpp_type()) {
      case Field::CPPTYPE_INT32:
        return absl::StrCat(GET(Int32));
      case Field::CPPTYPE_INT64:
        return absl::StrCat(GET(Int64));
      case Field::CPPTYPE_UINT32:
        return absl::StrCat(GET(UInt32));
      case Field::CPPTYPE_UINT64:
        return absl::StrCat(GET(UInt64));
      case Field::CPPTYPE_FLOAT:
        return Real(GET(Float));
      case Field::CPPTYPE_DOUBLE:
        return Real(GET(Double));
      case Field::CPPTYPE_BOOL:
        return GET(Bool) ? "true" : "false";
      case Field::CPPTYPE_ENUM: {
        const auto* known = f->enum_type()->FindValueByNumber(GET(EnumValue));
        if (f->enum_type()->name() == "NullValue") return "null";
        return known == nullptr ? absl::StrCat(GET(EnumValue)) : QuoteJson(known->name());
      }
      case Field::CPPTYPE_STRING: {
        const std::string bytes = GET(String);
        if (f->type() == Field::TYPE_BYTES) return QuoteJson(absl::Base64Escape(bytes));
        return pb::internal::IsStructurallyValidUTF8(bytes) ? QuoteJson(bytes) : Unreadable(bytes);
      }
      default:
        return Message(GET(Message));
    }
#undef GET
  }

  std::string OfField(const pb::Message& message, const Field* field) {
    if (!field->is_repeated()) return Element(message, field);
    if (field->is_map()) return Map(message, field);
    std::vector<std::string> items(message.GetReflection()->FieldSize(message, field));
    for (size_t i = 0; i < items.size(); ++i)
      items[i] = Element(message, field, static_cast<int>(i));
    return "[" + absl::StrJoin(items, ",") + "]";
  }

  std::string Map(const pb::Message& message, const Field* field) {
    const pb::Reflection& reflection = *message.GetReflection();
    const Field* value = field->message_type()->field(1);
    std::vector<std::pair<std::string, const pb::Message*>> entries;
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      const pb::Message& entry = reflection.GetRepeatedMessage(message, field, i);
      if (value->enum_type() != nullptr && !entry.GetReflection()->GetUnknownFields(entry).empty())
        is_disputed = true;
      if (value->message_type() != nullptr &&
          !entry.GetReflection()->GetMessage(entry, value).IsInitialized())
        is_disputed = true;
      std::string key = Element(entry, field->message_type()->field(0));
      if (key[0] != '"') key = QuoteJson(key);
      const auto same =
          std::ranges::find_if(entries, [&](const auto& pair) { return pair.first == key; });
      (same == entries.end() ? entries.emplace_back(key, nullptr) : *same).second = &entry;
    }
    std::vector<std::string> parts;
    parts.reserve(entries.size());
    for (const auto& [key, entry] : entries) parts.push_back(key + ":" + Element(*entry, value));
    return "{" + absl::StrJoin(parts, ",") + "}";
  }

  std::string Object(const pb::Message& message, std::vector<std::string> parts = {}) {
    const pb::Descriptor& type = *message.GetDescriptor();
    std::vector<const Field*> fields(type.field_count());
    for (int i = 0; i < type.field_count(); ++i) fields[i] = type.field(i);
    type.file()->pool()->FindAllExtensions(&type, &fields);
    for (const Field* field : fields) {
      if (field->has_presence() && !message.GetReflection()->HasField(message, field)) continue;
      parts.push_back(
          QuoteJson(field->is_extension() ? "[" + field->full_name() + "]" : field->name()) + ":" +
          OfField(message, field));
    }
    if (shows_unknown_) {
      pb::UnknownFieldSet unknown;
      unknown.MergeFrom(message.GetReflection()->GetUnknownFields(message));
      // DynamicMessage cuts an undeclared enum number to 32 bits in some places, and not in others.
      for (int i = 0; i < unknown.field_count(); ++i) {
        pb::UnknownField& field = *unknown.mutable_field(i);
        if (field.type() == pb::UnknownField::TYPE_VARINT)
          field.set_varint(field.varint() & UINT32_MAX);
      }
      pb::TextFormat::PrintUnknownFieldsToString(unknown, &parts.emplace_back());
    }
    return "{" + absl::StrJoin(parts, ",") + "}";
  }

  std::string Time(const pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    const int64_t seconds = message.GetReflection()->GetInt64(message, type.field(0));
    const int64_t nanos = message.GetReflection()->GetInt32(message, type.field(1));
    using Util = pb::util::TimeUtil;
    if (type.name() == "Duration") {
      if (seconds < Util::kDurationMinSeconds || seconds > Util::kDurationMaxSeconds ||
          std::abs(nanos) > 999'999'999 || (seconds < 0 && nanos > 0) || (seconds > 0 && nanos < 0))
        return Unreadable(absl::StrCat(seconds, " ", nanos));
      return absl::StrFormat("%s%d.%09d", seconds < 0 || nanos < 0 ? "-" : "", std::abs(seconds),
                             std::abs(nanos));
    }
    if (seconds < Util::kTimestampMinSeconds || seconds > Util::kTimestampMaxSeconds || nanos < 0 ||
        nanos > 999'999'999)
      return Unreadable(absl::StrCat(seconds, " ", nanos));
    pb::Timestamp time;
    time.set_seconds(seconds);
    time.set_nanos(static_cast<int32_t>(nanos));
    return QuoteJson(Util::ToString(time));
  }

  std::string Any(const pb::Message& any) {
    const std::string url = any.GetReflection()->GetString(any, any.GetDescriptor()->field(0));
    const std::string bytes = any.GetReflection()->GetString(any, any.GetDescriptor()->field(1));
    if (url.empty() && bytes.empty()) return "{}";
    const std::string name =
        url.find('/') == std::string::npos ? "" : url.substr(url.rfind('/') + 1);
    const std::string type = "\"@type\":" + QuoteJson(url);
    if (schema_.types->Find(name) == nullptr)
      return absl::StrCat("{", type, ",\"value\":\"", absl::Base64Escape(bytes), "\"}");
    const std::unique_ptr<pb::Message> held = schema_.Parse(name, bytes);
    if (held == nullptr) return Unreadable(bytes);
    if (!name.starts_with("google.")) return Object(*held, {type});
    return absl::StrCat("{", type, ",\"value\":", Message(*held), "}");
  }

  std::string Message(const pb::Message& message) {
    const pb::Descriptor& type = *message.GetDescriptor();
    if (type.file()->package() != "google.protobuf") return Object(message);
    if (type.name() == "Any") return Any(message);
    if (type.name() == "Timestamp" || type.name() == "Duration") return Time(message);
    const Field* held = type.name() == "Value" ? message.GetReflection()->GetOneofFieldDescriptor(
                                                     message, type.oneof_decl(0))
                                               : type.field(0);
    return held == nullptr ? "null" : OfField(message, held);
  }

  Schema& schema_;
  const bool shows_unknown_;
};

}  // namespace sluice
