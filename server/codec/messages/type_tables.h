#pragma once

#include <deque>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "codec/messages/types.h"
#include "record/arena.h"

namespace google::protobuf {
class EnumDescriptor;
class FieldDescriptor;
}  // namespace google::protobuf

namespace sluice {

// Builds and holds the codec's tables for all the types of a set.
class TypeTables {
 public:
  // Both must outlive this.
  TypeTables(std::span<const google::protobuf::Descriptor* const> descriptors, const TypeSet& set);

  const MessageType* Find(absl::string_view name) const {
    const auto found = messages_.find(name);
    return found == messages_.end() ? nullptr : &found->second;
  }
  const Enumeration* FindEnum(absl::string_view name) const {
    const auto found = enums_.find(name);
    return found == enums_.end() ? nullptr : &found->second;
  }

 private:
  void AddFields(const google::protobuf::Descriptor& descriptor, MessageType& type);
  void Describe(const google::protobuf::FieldDescriptor& descriptor, FieldType& field);
  const Enumeration& EnumOf(const google::protobuf::EnumDescriptor& descriptor);

  Arena arena_;
  const Value empty_array_ = Value::Array({}, arena_);
  const Value empty_object_ = Value::Object({}, arena_);
  absl::node_hash_map<absl::string_view, MessageType> messages_;
  absl::node_hash_map<absl::string_view, Enumeration> enums_;
  std::deque<std::vector<FieldType>> fields_;
};

}  // namespace sluice
