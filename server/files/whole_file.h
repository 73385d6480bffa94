#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include "files/regular_file.h"

namespace sluice {

// A regular file that appears whole at Commit(), or not at all. Until then it has no name, so
// nothing stays behind however the process ends. Where the file system can't do that, as with NFS,
// it has a hidden name, which any usual signal but SIGKILL removes.
class WholeFile {
 public:
  // For a command. Links are followed, also to a file that doesn't exist yet. A file that is
  // replaced passes on its owner and mode, and a new one gets `mode`, less the umask. Null if
  // `error` is set.
  static std::unique_ptr<WholeFile> Create(const std::string& path, mode_t mode,
                                           std::error_code& error);
  // The same for a server, which handles signals itself. `folder` is the parent of `target`, which
  // must be a regular file if it exists.
  static std::unique_ptr<WholeFile> CreateIn(FileDescriptor folder, std::filesystem::path target,
                                             std::error_code& error);
  WholeFile(const WholeFile&) = delete;
  WholeFile& operator=(const WholeFile&) = delete;
  ~WholeFile();

  // For writing.
  int descriptor() const { return descriptor_.number(); }
  // The path at which it will appear.
  const std::filesystem::path& target() const { return target_; }
  // The file that it will replace, if any.
  const std::optional<FileIdentity>& replaced() const { return replaced_; }
  bool HasSameTarget(const WholeFile& other) const;

  // Has the disk keep what was written, also through a crash. Commit() then does the same for the
  // file's name.
  std::error_code Sync();
  std::error_code Commit();

 private:
  WholeFile(FileDescriptor folder, std::filesystem::path target, bool watches_signals)
      : folder_(std::move(folder)), target_(std::move(target)), watches_signals_(watches_signals) {}

  std::error_code Open(mode_t mode);
  bool OpenNameless(mode_t mode);
  bool OpenHidden(mode_t mode);
  void SetHidden(bool has_hidden_name);

  // All is done through this, so a link that is made later leads nowhere else.
  const FileDescriptor folder_;
  const std::filesystem::path target_;
  const bool watches_signals_;
  std::optional<FileIdentity> replaced_;
  // Its path between having no name and having the target's.
  std::filesystem::path hidden_;
  bool is_hidden_ = false;
  bool is_synced_ = false;
  FileDescriptor descriptor_;
  FileDescriptor synced_folder_;
};

}  // namespace sluice
