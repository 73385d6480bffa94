#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "absl/status/status.h"
#include "cli/files.h"

namespace sluice {

// The regular files of one run, by whatever names and links. It keeps the run from writing to a
// file that it reads, or that another of its outputs would replace.
class FileUses {
 public:
  // Those that are read come first. `role` names the file in a message: "the table `prices`".
  void AddRead(const std::string& path, std::string role);
  // The same for a file that the results may replace, as they do after `sort -o`.
  void AddMainInput(const std::string& path);

  // Fails if the file has another use.
  absl::Status AddOutput(const OutputFile& file, const std::string& role, bool has_all_results);

 private:
  // The device and the inode, or else the real path of a file that is yet to be.
  using Identity = std::tuple<dev_t, ino_t, std::string>;
  enum class Access : uint8_t { kRead, kMainInput, kInPlace, kReplaced };
  struct Use {
    Access access;
    std::string role;
  };

  void AddInput(const std::string& path, Use use);

  std::multimap<Identity, Use> uses_;
};

}  // namespace sluice
