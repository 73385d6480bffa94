#include "codec/messages/newer_protos.h"

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// A mark is this and the field's index.
constexpr absl::string_view kMarkStart = "SluiceNameClash";

// `MessageOptions.deprecated_legacy_json_field_conflicts`, which lets fields share a JSON name.
constexpr absl::string_view kAllowsConflicts = "deprecated_legacy_json_field_conflicts";
constexpr int kAllowsConflictsNumber = 11;

// A slip for an option that matters is kept too, so that the library refuses it.
bool MayMatter(const pb::UninterpretedOption& option) {
  static const auto& kMattering = *new std::vector<std::string>{
      "allow_alias", "default", "json_name", "map_entry", "message_set_wire_format", "packed"};
  if (option.name_size() != 1 || option.name(0).is_extension()) return false;
  const std::string& name = option.name(0).name_part();
  const std::string* nearest = Nearest(name, kMattering);
  // A much longer name is another option, as `edition_defaults` is.
  return nearest != nullptr && name.size() <= nearest->size() + 2;
}

// In `message` and all that is in it.
void DropOptions(pb::Message& message) {
  const pb::Reflection& reflection = *message.GetReflection();
  std::vector<const pb::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const pb::FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (field->message_type() == pb::UninterpretedOption::descriptor()) {
      int kept = 0;
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        if (MayMatter(static_cast<const pb::UninterpretedOption&>(
                reflection.GetRepeatedMessage(message, field, i))))
          reflection.SwapElements(&message, field, kept++, i);
      }
      while (reflection.FieldSize(message, field) > kept) reflection.RemoveLast(&message, field);
    } else if (field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i)
        DropOptions(*reflection.MutableRepeatedMessage(&message, field, i));
    } else {
      DropOptions(*reflection.MutableMessage(&message, field));
    }
  }
}

// Nested ones included.
std::vector<pb::DescriptorProto*> MessagesIn(pb::FileDescriptorProto& file) {
  std::vector<pb::DescriptorProto*> all;
  for (pb::DescriptorProto& message : *file.mutable_message_type()) all.push_back(&message);
  for (size_t i = 0; i < all.size(); ++i) {
    for (pb::DescriptorProto& nested : *all[i]->mutable_nested_type()) all.push_back(&nested);
  }
  return all;
}

// Stores the option as protoc would, so that it lasts when the others are dropped.
void InterpretAllowsConflicts(pb::DescriptorProto& message) {
  for (const pb::UninterpretedOption& option : message.options().uninterpreted_option()) {
    if (option.name_size() == 1 && option.name(0).name_part() == kAllowsConflicts &&
        option.identifier_value() == "true")
      message.mutable_options()->mutable_unknown_fields()->AddVarint(kAllowsConflictsNumber, 1);
  }
}

bool AllowsConflicts(const pb::DescriptorProto& message) {
  const pb::UnknownFieldSet& options = message.options().unknown_fields();
  for (int i = 0; i < options.field_count(); ++i) {
    const pb::UnknownField& option = options.field(i);
    if (option.number() == kAllowsConflictsNumber && option.type() == pb::UnknownField::TYPE_VARINT)
      return option.varint() != 0;
  }
  return false;
}

std::string DefaultJsonName(absl::string_view name) {
  std::string camel;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] != '_')
      camel += i > 0 && name[i - 1] == '_' ? absl::ascii_toupper(name[i]) : name[i];
  }
  return camel;
}

// The library wants the JSON names of proto3 to differ in more than their letter case.
bool MarkFields(pb::DescriptorProto& message) {
  absl::flat_hash_map<std::string, pb::DescriptorProto*> entries;
  for (pb::DescriptorProto& nested : *message.mutable_nested_type()) {
    if (nested.options().map_entry()) entries[nested.name()] = &nested;
  }
  const bool allows_conflicts = AllowsConflicts(message);
  absl::flat_hash_set<std::string> names;
  absl::flat_hash_set<std::string> folded_names;
  bool has_marked = false;
  for (int i = 0; i < message.field_size(); ++i) {
    pb::FieldDescriptorProto& field = *message.mutable_field(i);
    std::string json_name = DefaultJsonName(field.name());
    const bool is_allowed = names.insert(allows_conflicts ? field.name() : json_name).second;
    if (folded_names.insert(absl::AsciiStrToLower(json_name)).second || !is_allowed) continue;
    const std::string mark = absl::StrCat(kMarkStart, i);
    *field.mutable_name() += mark;
    has_marked = true;

    // A map's entries must be named after it.
    json_name[0] = absl::ascii_toupper(json_name[0]);
    constexpr absl::string_view kEntry = "Entry";
    const auto entry = entries.find(absl::StrCat(json_name, kEntry));
    if (entry == entries.end() || !absl::EndsWith("." + field.type_name(), "." + entry->first))
      continue;
    for (std::string* name : {entry->second->mutable_name(), field.mutable_type_name()})
      name->insert(name->size() - kEntry.size(), mark);
  }
  return has_marked;
}

void RemoveMark(std::string& name) {
  for (size_t at = 0; (at = absl::string_view(name).find(kMarkStart, at)) != std::string::npos;)
    name.erase(at, name.find_first_not_of("0123456789", at + kMarkStart.size()) - at);
}

}  // namespace

std::string FaultOfNewerProto(const pb::FileDescriptorProto& file) {
  if (file.syntax() == "editions") return std::string(kEditionsRefusal);
  if (!absl::StrContains(file.SerializeAsString(), kMarkStart)) return "";
  return absl::StrCat("a name has ", Code(kMarkStart), " in it, which Sluice keeps for itself");
}

bool AdaptToLibrary(pb::FileDescriptorProto& file) {
  bool has_marked = false;
  for (pb::DescriptorProto* message : MessagesIn(file)) {
    InterpretAllowsConflicts(*message);
    if (file.syntax() == "proto3" && MarkFields(*message)) has_marked = true;
  }
  DropOptions(file);
  return has_marked;
}

void RestoreFieldNames(pb::FileDescriptorProto& file) {
  for (pb::DescriptorProto* message : MessagesIn(file)) {
    RemoveMark(*message->mutable_name());
    for (pb::FieldDescriptorProto& field : *message->mutable_field()) {
      RemoveMark(*field.mutable_name());
      if (field.has_type_name()) RemoveMark(*field.mutable_type_name());
    }
  }
}

}  // namespace sluice
