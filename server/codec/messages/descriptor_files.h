#pragma once

#include <google/protobuf/descriptor.h>

#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sluice {

// Builds the well-known files, and those of a serialized FileDescriptorSet, in the empty `pool`.
// Returns the message types of them all, nested ones included.
absl::StatusOr<std::vector<const google::protobuf::Descriptor*>> BuildFiles(
    absl::string_view descriptors, google::protobuf::DescriptorPool& pool);

}  // namespace sluice
