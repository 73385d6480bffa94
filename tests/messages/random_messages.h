// Random schemas, and random bytes for them that use every freedom of the wire format.
#pragma once

#include <google/protobuf/wire_format_lite.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/messages/schema.h"

namespace sluice {

class RandomMessages {
 public:
  explicit RandomMessages(uint64_t seed) : random_(seed) {}

  // Defines t.M0 to t.M2.
  std::string NewSchema(bool is_proto3) {
    std::string text = absl::StrCat("syntax = 'proto", is_proto3 ? 3 : 2, "'; package t;\n",
                                    "enum E { A = 0; B = 1; C = 300; D = -2; }\n");
    for (const char* file : {"any", "duration", "struct", "timestamp", "wrappers"})
      absl::StrAppend(&text, "import 'google/protobuf/", file, ".proto';\n");
    for (int i = 0; i < 3; ++i) {
      number_ = 0;
      absl::StrAppend(&text, "message M", i, " {\n");
      for (size_t left = OneIn(12) ? 70 : 1 + Below(9); left > 0; --left)
        text += NewField(is_proto3);
      if (is_proto3) {
        text += "}\n";
        continue;
      }
      absl::StrAppend(&text, "extensions 100000 to max; }\nextend M", i, " { ",
                      OneIn(3) ? "repeated " : "optional ", NewType(), " x", i,
                      " = 536870911; }\n");
    }
    return text;
  }

  std::string NewMessage(const pb::Descriptor& type, int depth = 0) {
    std::vector<const pb::FieldDescriptor*> fields;
    type.file()->pool()->FindAllExtensions(&type, &fields);
    for (int i = 0; i < type.field_count(); ++i) fields.push_back(type.field(i));
    if (type.name() == "Any" && !OneIn(8)) return NewAny(type, depth);
    std::string bytes;
    for (const pb::FieldDescriptor* field : fields) {
      if (field->is_required() && depth < 5 && !OneIn(30)) bytes += Occurrence(*field, depth);
    }
    for (size_t left = depth > 3 ? 0 : Below(depth == 0 ? 12 : 5); left > 0; --left) {
      const pb::FieldDescriptor& field = *fields[Below(fields.size())];
      if (!OneIn(25)) {
        bytes += Occurrence(field, depth);
      } else {
        bytes += Unknown(OneIn(3) ? field.number() : 90000);
      }
    }
    return bytes;
  }

  std::string Mutated(std::string bytes) {
    const size_t at = Below(bytes.size() + 1);
    const auto byte = static_cast<char>(OneIn(2) ? Below(40) : Below(256));
    if (OneIn(5)) return bytes.substr(0, at);
    return bytes.replace(at, Below(2), Below(2), byte);
  }

  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t count) { return Below(count) == 0; }

 private:
  using Field = pb::FieldDescriptor;

  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }

  std::string NewKeyType() {
    return Pick({"int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32", "fixed64",
                 "sfixed32", "sfixed64", "bool", "string", "string"});
  }

  std::string NewType() {
    if (OneIn(3)) return NewKeyType();
    if (!OneIn(4)) return Pick({"float", "double", "bytes", "string", "E", "E", "M0", "M1", "M2"});
    return absl::StrCat("google.protobuf.", Pick({"Any", "Duration", "Timestamp", "Struct", "Value",
                                                  "ListValue", "UInt64Value", "StringValue"}));
  }

  std::string NewName(const char* start = " f_") {
    number_ += OneIn(6) ? 1 + Below(200) : 1;
    return absl::StrCat(start, number_, "x = ", number_);
  }

  std::string NewField(bool is_proto3) {
    const std::string type = NewType();
    const bool is_message = type[0] == 'M' || type[0] == 'g';
    switch (Below(9)) {
      case 0:
        return absl::StrCat("map<", NewKeyType(), ", ", type, ">", NewName(), ";\n");
      case 1: {
        std::string oneof = absl::StrCat("oneof o", number_, " { ", type);
        oneof += NewName() + "; " + NewType();
        return oneof + NewName() + "; }\n";
      }
      case 2:
      case 3:
        return absl::StrCat("repeated ", type, NewName(),
                            is_message || type == "string" || type == "bytes"
                                ? ""
                                : Pick({"", " [packed = true]", " [packed = false]"}),
                            ";\n");
      case 4:
        if (is_proto3) return absl::StrCat("optional ", type, NewName(), ";\n");
        return absl::StrCat(Pick({"optional", "repeated"}), " group", NewName(" G"), " { optional ",
                            type, " g = 1; }\n");
      case 5:
        if (!is_proto3 && !is_message) return absl::StrCat("required ", type, NewName(), ";\n");
        [[fallthrough]];
      default:
        return absl::StrCat(is_proto3 ? "" : "optional ", type, NewName(), ";\n");
    }
  }

  // Now and then with more bytes than it needs.
  std::string Varint(uint64_t number) {
    std::string bytes;
    for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
    if (bytes.size() > 3 || !OneIn(30)) return bytes + static_cast<char>(number);
    return bytes + static_cast<char>(number | 0x80) + '\0';
  }

  std::string Tag(uint64_t number, int wire_type) { return Varint(number << 3 | wire_type); }
  std::string Delimited(uint64_t number, const std::string& bytes) {
    const std::string tag = Tag(number, 2);
    return tag + Varint(bytes.size()) + bytes;
  }

  uint64_t Integer() {
    if (OneIn(2)) return Pick<int64_t>({0, 1, 2, 300, -1, -2, INT64_MIN, INT32_MIN, 7000, 5000000});
    const uint64_t bits = random_();
    return bits >> Below(64);
  }

  double Real() {
    if (OneIn(40)) return Pick({std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL});
    return OneIn(2) ? Pick({0.0, -0.0, 0.1, 19.9, 1e22, 5e-324}) : std::bit_cast<double>(random_());
  }

  static std::string Fixed(auto number) {
    return {reinterpret_cast<const char*>(&number), sizeof number};
  }

  static int WireTypeOf(const Field& field) {
    return pb::internal::WireFormatLite::WireTypeForFieldType(
        static_cast<pb::internal::WireFormatLite::FieldType>(field.type()));
  }

  std::string Number(const Field& field) {
    if (field.type() == Field::TYPE_DOUBLE) return Fixed(Real());
    if (field.type() == Field::TYPE_FLOAT)
      return OneIn(2) ? Fixed(Pick({0.1F, 0.0F, -0.0F, 1e-45F}))
                      : Fixed(static_cast<uint32_t>(random_()));
    if (field.enum_type() != nullptr) return Varint(Pick<int64_t>({0, 1, 1, 300, -2, -2, 7}));
    const bool is_time = field.name() == "seconds" || field.name() == "nanos";
    if (is_time && !OneIn(10)) return Varint(Below(1000) * Pick({1, 1000, 1'000'000}));
    if (WireTypeOf(field) == 0) return Varint(Integer());
    return Fixed(Integer()).substr(0, WireTypeOf(field) == 1 ? 8 : 4);
  }

  std::string Occurrence(const Field& field, int depth) {
    const int number = field.number();
    if (field.message_type() != nullptr) {
      const std::string inner = NewMessage(*field.message_type(), depth + 1);
      if (field.type() == Field::TYPE_MESSAGE) return Delimited(number, inner);
      const std::string start = Tag(number, 3);
      return start + inner + Tag(number, 4);
    }
    if (WireTypeOf(field) == 2) {
      return Delimited(number, OneIn(40) ? Pick({"\xFF", "ab\xED\xA0\x80", "12345678\xC3"})
                                         : Pick({"", "a", "b", "é\"\n", "a longer text 😀"}));
    }
    if (!field.is_packable() || OneIn(2)) {
      const std::string tag = Tag(number, WireTypeOf(field));
      return tag + Number(field);
    }
    std::string packed;
    for (size_t left = Below(4); left > 0; --left) packed += Number(field);
    return Delimited(number, packed);
  }

  std::string Unknown(int number) {
    if (OneIn(3)) return Delimited(number, "");
    if (OneIn(2)) return Tag(number, 5) + "four";
    const std::string start = Tag(number, 3);
    return start + "\x08\x01" + Tag(number, 4);
  }

  std::string NewAny(const pb::Descriptor& any, int depth) {
    const std::string name = Pick({"t.M0", "t.M1", "google.protobuf.Duration", "t.Absent"});
    const pb::Descriptor* type = any.file()->pool()->FindMessageTypeByName(name);
    const std::string url = Delimited(1, "type.googleapis.com/" + name);
    return url + Delimited(2, type == nullptr ? "?" : NewMessage(*type, depth + 1));
  }

  std::mt19937_64 random_;
  size_t number_ = 0;
};

}  // namespace sluice
