// From users' .proto files and descriptor sets to a job's descriptors.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace sluice {

// A serialized FileDescriptorSet of `files` and all that they import. A file whose name doesn't end
// in `.proto` is a descriptor set. An import is looked for in those sets, among the well-known
// files, in `folders`, beside the importing file, and beside the other `files`.
//
// A failure is of ProblemKind::kPipeline, and names the file, line and column. `read` gets the
// path of every file that was read.
absl::StatusOr<std::string> ReadProtoFiles(const std::vector<std::string>& files,
                                           const std::vector<std::string>& folders,
                                           std::vector<std::string>* read = nullptr);

// The same for the texts of .proto files, by their names without folders. It reads nothing from
// disk: an import must be well-known, or end with one of those names.
absl::StatusOr<std::string> CompileProtoTexts(const std::map<std::string, std::string>& texts);

// The .proto files and descriptor sets in `folder` and below it, sorted.
absl::StatusOr<std::vector<std::string>> FindProtoFiles(const std::string& folder);

}  // namespace sluice
