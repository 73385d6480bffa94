// The names in a pipeline file, and what to say about wrong ones.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "google/protobuf/descriptor.h"
#include "pipeline/yaml.h"

namespace sluice {

// By its own name, its JSON name or its alias. Null if there is none.
const google::protobuf::FieldDescriptor* FindField(const google::protobuf::Descriptor& type,
                                                   absl::string_view name);

// By its full or its short name in any case, or its number. Null if there is none.
const google::protobuf::EnumValueDescriptor* FindEnumValue(
    const google::protobuf::EnumDescriptor& type, absl::string_view name);

// `left`, for JOIN_KIND_LEFT.
std::string ShortName(const google::protobuf::EnumValueDescriptor& value);

// Whether `type` is a value and its `name`, so that a list of them may be written as a mapping.
bool IsNamed(const google::protobuf::Descriptor& type);

// Whether a mapping for `type` holds users' own names, which go into its one field.
bool TakesOwnNames(const google::protobuf::Descriptor& type);
// Another name that a pipeline file may use for `field`, or "".
absl::string_view AliasOf(const google::protobuf::FieldDescriptor& field);

// Whether `field` is one expression, for which a list of them may be written, to give an array.
bool TakesListAsArray(const google::protobuf::FieldDescriptor& field);

// `mapping` is where the name stands, if it is a key.
std::string ExplainUnknownField(const google::protobuf::Descriptor& type, absl::string_view name,
                                const Yaml* mapping);
std::string ExplainUnknownValue(const google::protobuf::FieldDescriptor& field,
                                absl::string_view name);

// "; to …, write `…`", if people take the step of this type for another. Else "".
std::string AdviseOnOtherMeaning(const google::protobuf::Descriptor& type);

}  // namespace sluice
