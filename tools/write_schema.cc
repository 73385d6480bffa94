// Prints docs/pipeline.schema.json: the forms that the loader takes, from the .proto files.

#include <iostream>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "pipeline/names.h"
#include "record/json/json_text.h"
#include "tools/descriptors.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// YAML editors read a bare expression such as `1` or `true` as a number or a boolean.
constexpr const char* kScalar = R"({"type": ["string", "number", "boolean", "null"]})";

std::string AnyOf(const std::vector<std::string>& forms) {
  return absl::StrCat(R"({"anyOf": [)", absl::StrJoin(forms, ", "), "]}");
}

class Schema {
 public:
  std::string Whole(const pb::Descriptor& pipeline) {
    const std::string root =
        AnyOf({Message(pipeline),
               R"({"type": "object", "required": ["transformations"], "maxProperties": 1})"});
    return absl::StrCat("{\n", R"("$schema": "http://json-schema.org/draft-07/schema#",)", "\n",
                        R"("title": "Sluice pipeline",)", "\n", root.substr(1, root.size() - 2),
                        ",\n\"definitions\": {\n",
                        absl::StrJoin(definitions_, ",\n", absl::PairFormatter(": ")), "\n}\n}\n");
  }

 private:
  std::string Message(const pb::Descriptor& type) {
    if (type.name() == "Value") return "{}";
    if (type.name() == "Record") return R"({"type": "object"})";
    const std::string name = QuoteJson(type.name());
    if (definitions_.try_emplace(name).second) definitions_[name] = Definition(type);
    return absl::StrCat(R"({"$ref": "#/definitions/)", type.name(), "\"}");
  }

  std::string Definition(const pb::Descriptor& type) {
    std::vector<std::string> properties;
    std::vector<std::string> operations;
    for (int i = 0; i < type.field_count(); ++i) {
      const pb::FieldDescriptor& field = *type.field(i);
      const std::string description = absl::StrReplaceAll(
          absl::StripAsciiWhitespace(std::string(CommentOf(field))), {{"\n ", " "}});
      properties.push_back(absl::StrCat("\n  ", QuoteJson(field.name()), R"(: {"description": )",
                                        QuoteJson(description), R"(, "allOf": [)", Field(field),
                                        "]}"));
      if (field.json_name() != field.name())
        properties.push_back(
            absl::StrCat("\n  ", QuoteJson(field.json_name()), ": ", Field(field)));
      if (!AliasOf(field).empty())
        properties.push_back(absl::StrCat("\n  ", QuoteJson(AliasOf(field)), ": ", Field(field)));
      if (field.real_containing_oneof() != nullptr) operations.push_back(QuoteJson(field.name()));
    }
    std::vector<std::string> forms = {absl::StrCat(
        R"({"type": ["object", "null"], "additionalProperties": false, "properties": {)",
        absl::StrJoin(properties, ","), "}}")};
    if (TakesOwnNames(type)) forms.push_back(Field(*type.field(0)));
    if (!operations.empty()) {
      forms.push_back(absl::StrCat(R"({"enum": [)", absl::StrJoin(operations, ", "), "]}"));
    } else if (type.field_count() > 0) {
      forms.push_back(
          absl::StrCat(R"({"not": {"type": "object"}, "allOf": [)", Field(*type.field(0)), "]}"));
    }
    return AnyOf(forms);
  }

  std::string Field(const pb::FieldDescriptor& field) {
    std::string item = Item(field);
    if (!field.is_repeated() && !TakesListAsArray(field)) return item;
    if (const pb::Descriptor* type = field.message_type(); type != nullptr && IsNamed(*type)) {
      // A shape may be anything.
      const std::string value = type->name() == "NamedShape" ? "{}" : Item(*type->field(0));
      item =
          AnyOf({item, absl::StrCat(R"({"type": "object", "additionalProperties": )", value, "}")});
    }
    return absl::StrCat(R"({"if": {"type": "array"}, "then": {"items": )", item, R"(}, "else": )",
                        item, "}");
  }

  std::string Item(const pb::FieldDescriptor& field) {
    if (field.message_type() != nullptr) return Message(*field.message_type());
    if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_BOOL) return R"({"type": "boolean"})";
    if (field.cpp_type() == pb::FieldDescriptor::CPPTYPE_UINT64)
      return R"({"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"})";
    if (field.enum_type() == nullptr) return kScalar;
    std::vector<std::string> names;
    std::vector<std::string> patterns;
    for (int i = 1; i < field.enum_type()->value_count(); ++i) {
      const pb::EnumValueDescriptor& value = *field.enum_type()->value(i);
      names.push_back(QuoteJson(ShortName(value)));
      patterns.push_back(value.name());
      patterns.emplace_back();
      for (const char c : ShortName(value)) {
        patterns.back() += c == '_' ? "[_-]?" : std::string{'[', c, absl::ascii_toupper(c), ']'};
      }
    }
    // The list is for completion, and the pattern allows any case.
    return AnyOf({absl::StrCat(R"({"enum": [)", absl::StrJoin(names, ", "), "]}"),
                  absl::StrCat(R"x({"type": "string", "pattern": "^()x",
                               absl::StrJoin(patterns, "|"), ")$\"}")});
  }

  std::map<std::string, std::string> definitions_;
};

}  // namespace
}  // namespace sluice

int main() {
  std::cout << sluice::Schema().Whole(
      *sluice::DescriptorsWithComments().FindMessageTypeByName("sluice.v1.Pipeline"));
}
