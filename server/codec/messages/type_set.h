#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"

namespace google::protobuf {
class Descriptor;
class DescriptorPool;
}  // namespace google::protobuf

namespace sluice {

class Enumeration;
class MessageType;

// The protobuf types that some .proto files define, and the well-known ones. Immutable, so calls
// share it. It must outlive every value, packed or not, that was decoded as one of its types.
class TypeSet {
 public:
  // The size of a descriptor set.
  static constexpr size_t kMaxBytes = 4 * kMiB;

  // `descriptors` is a serialized FileDescriptorSet. Its files may be in any order and may be
  // repeated, so several sets can be joined end to end. A failure is of ProblemKind::kPipeline, or
  // kLimit past kMaxBytes, and names the file or type at fault.
  static absl::StatusOr<std::unique_ptr<const TypeSet>> Build(absl::string_view descriptors);
  // About how much memory Build() takes for a set of that size.
  static size_t Footprint(size_t descriptor_bytes) { return 128 * kKiB + 64 * descriptor_bytes; }

  ~TypeSet();

  // The message type of that full name, or null.
  const google::protobuf::Descriptor* Find(absl::string_view name) const;
  // The same as the codec knows it.
  const MessageType* FindType(absl::string_view name) const;
  // The enum of that full name, or null if no field has it.
  const Enumeration* FindEnum(absl::string_view name) const;
  // The full names of the message types that the files define, for suggestions.
  std::vector<std::string> Names() const;

  const google::protobuf::DescriptorPool& pool() const;

 private:
  struct Parts;

  TypeSet();

  const std::unique_ptr<Parts> parts_;
};

}  // namespace sluice
