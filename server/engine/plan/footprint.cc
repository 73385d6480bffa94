#include "engine/plan/footprint.h"

#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/string_view.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// These were measured on long lists of each, and include what a growing vector wastes.
constexpr size_t kForByte = 16;
constexpr size_t kForScriptByte = 48;
constexpr size_t kForSign = 200;
constexpr size_t kForLiteral = 330;
constexpr size_t kForName = 750;
constexpr size_t kForMessage = 400;

bool IsOfWord(char c) { return absl::ascii_isalnum(c) || c == '_' || !absl::ascii_isascii(c); }

// For an expression or a path. Its tokens are only counted, since making them is what costs.
size_t FootprintOfCode(absl::string_view code) {
  size_t bytes = kForMessage + kForByte * code.size();
  for (size_t at = 0; at < code.size();) {
    const char first = code[at++];
    if (first == '"' || first == '\'') {
      while (at < code.size() && code[at] != first) at += code[at] == '\\' ? 2 : 1;
      ++at;
      bytes += kForLiteral;
    } else if (IsOfWord(first)) {
      while (at < code.size() && IsOfWord(code[at])) ++at;
      bytes += absl::ascii_isdigit(first) ? kForLiteral : kForName;
    } else if (!absl::ascii_isspace(first)) {
      bytes += kForSign;
    }
  }
  return bytes;
}

size_t FootprintOfMessage(const pb::Message& message) {
  const pb::Descriptor* type = message.GetDescriptor();
  // Data is held as the message, and as values.
  if (type == v1::Value::descriptor() || type == v1::Record::descriptor())
    return 2 * message.SpaceUsedLong();
  if (type == v1::FilterJsStep::descriptor() || type == v1::ForeachJsStep::descriptor())
    return kForScriptByte * message.ByteSizeLong();

  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  size_t bytes = kForMessage;
  for (const pb::FieldDescriptor* field : fields) {
    const bool is_list = field->is_repeated();
    for (int i = 0; i < (is_list ? reflection.FieldSize(message, field) : 1); ++i) {
      if (field->cpp_type() == pb::FieldDescriptor::CPPTYPE_MESSAGE) {
        bytes += FootprintOfMessage(is_list ? reflection.GetRepeatedMessage(message, field, i)
                                            : reflection.GetMessage(message, field));
      } else if (field->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING) {
        bytes += FootprintOfCode(is_list ? reflection.GetRepeatedString(message, field, i)
                                         : reflection.GetString(message, field));
      }
    }
  }
  return bytes;
}

}  // namespace

size_t FootprintOf(const v1::Pipeline& pipeline) { return FootprintOfMessage(pipeline); }

}  // namespace sluice
