#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

namespace sluice {

// A regular file that appears whole at Commit(), or not at all. Until then it has no name, so
// nothing stays behind however the process ends. Where the file system can't do that, as with NFS,
// it has a hidden name, which any usual signal but SIGKILL removes.
class WholeFile {
 public:
  // Links are followed, also to a file that doesn't exist yet. A file that is replaced passes on
  // its owner and mode, and a new one gets `mode`, less the umask. Null if `error` is set.
  static std::unique_ptr<WholeFile> Create(const std::string& path, mode_t mode,
                                           std::error_code& error);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  // For writing.
  int descriptor() const { return descriptor_; }
  // The real path at which it will appear.
  const std::filesystem::path& target() const { return target_; }

  // Has the disk keep what was written, also through a crash. Commit() then does the same for the
  // file's name.
  std::error_code Sync();
  std::error_code Commit();

 private:
  explicit WholeFile(std::filesystem::path target) : target_(std::move(target)) {}

  bool OpenNameless(mode_t mode);
  bool OpenHidden(mode_t mode);
  void SetHidden(bool has_hidden_name);

  const std::filesystem::path target_;
  // Its path between having no name and having the target's.
  std::string hidden_;
  bool is_hidden_ = false;
  int descriptor_ = -1;
  // Open from Sync() on.
  int folder_ = -1;
};

}  // namespace sluice
