#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "files/descriptor.h"
#include "files/output_file.h"
#include "files/regular_file.h"

namespace sluice {

// The files that a server's callers may name: at first, none. The kernel resolves each path beneath
// an open folder, so no link leads out, whenever it was made. A refusal is worded alike whether or
// not the file exists. Thread-safe once it is set up.
class Folders {
 public:
  // A wrong folder gives kInvalidArgument.
  absl::Status AllowReading(const std::string& folder) {
    return Add(folder, "--read-files", read_);
  }
  absl::Status AllowWriting(const std::string& folder) {
    return Add(folder, "--write-files", written_);
  }
  // For a command, whose caller is its own user.
  void AllowReadingAnything() { reads_anything_ = true; }

  // Whether callers can write beneath that path, or over it.
  bool CanChange(const std::string& text) const;

  absl::StatusOr<std::shared_ptr<const RegularFile>> OpenInput(const std::string& text) const;
  absl::StatusOr<std::unique_ptr<OutputFile>> OpenOutput(const std::string& text) const;

 private:
  struct Folder {
    // As it was given, and without links.
    std::filesystem::path given;
    std::filesystem::path real;
    FileDescriptor descriptor;
  };

  static absl::Status Add(const std::string& text, absl::string_view flag, std::vector<Folder>& to);
  static FileDescriptor OpenBeneath(const std::vector<Folder>& folders,
                                    const std::filesystem::path& whole, int flags);

  std::vector<Folder> read_;
  std::vector<Folder> written_;
  bool reads_anything_ = false;
};

}  // namespace sluice
