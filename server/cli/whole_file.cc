#include "cli/whole_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <random>

#include "absl/strings/str_cat.h"

namespace sluice {
namespace {

std::error_code LastError() { return {errno, std::generic_category()}; }

// The hidden files that a fatal signal must not leave behind: one for each output of a pipeline.
std::array<std::atomic<const char*>, 1024> unfinished;

void RemoveUnfinished(int signal) {
  for (const auto& path : unfinished) {
    if (const char* name = path.load()) unlink(name);
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void ReplaceUnfinished(const char* before, const char* after) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    if (std::signal(signal, RemoveUnfinished) == SIG_IGN)
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
  if (auto* slot = std::find(unfinished.begin(), unfinished.end(), before);
      slot != unfinished.end())
    *slot = after;
}

// The links in `path` must not form a loop.
std::filesystem::path EndOfLinks(std::filesystem::path path, std::error_code& error) {
  path = std::filesystem::absolute(path, error);
  for (std::error_code absent; !error && std::filesystem::is_symlink(path, absent);)
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  if (error) return {};
  return std::filesystem::canonical(path.parent_path(), error) / path.filename();
}

std::string PathOfDescriptor(int descriptor) { return absl::StrCat("/proc/self/fd/", descriptor); }

}  // namespace

std::unique_ptr<WholeFile> WholeFile::Create(const std::string& path, mode_t mode,
                                             std::error_code& error) {
  struct stat before{};
  const bool exists = stat(path.c_str(), &before) == 0;
  if (exists ? access(path.c_str(), W_OK) != 0 : errno != ENOENT) {
    error = LastError();
    return nullptr;
  }
  std::unique_ptr<WholeFile> file(new WholeFile(EndOfLinks(path, error)));
  if (error) return nullptr;
  std::random_device random;
  file->hidden_ = file->target_.parent_path() /
                  absl::StrCat(".sluice-", absl::Hex(random()), absl::Hex(random()));
  if (exists) mode = S_IRUSR | S_IWUSR;
  if (!file->OpenNameless(mode) && !file->OpenHidden(mode)) {
    error = LastError();
    return nullptr;
  }
  if (exists) {
    // Only root can give a file away, and others' files are then theirs no longer, as with `mv`.
    [[maybe_unused]] const int owned = fchown(file->descriptor_, before.st_uid, before.st_gid);
    fchmod(file->descriptor_, before.st_mode & 0777);
  }
  return file;
}

WholeFile::~WholeFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (folder_ >= 0) close(folder_);
  if (!is_hidden_) return;
  unlink(hidden_.c_str());
  SetHidden(false);
}

bool WholeFile::OpenNameless(mode_t mode) {
  // Only /proc can give it a name later.
  if (access("/proc/self/fd", X_OK) != 0) return false;
  descriptor_ = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  return descriptor_ >= 0;
}

bool WholeFile::OpenHidden(mode_t mode) {
  SetHidden(true);
  descriptor_ = open(hidden_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
  return descriptor_ >= 0;
}

void WholeFile::SetHidden(bool has_hidden_name) {
  is_hidden_ = has_hidden_name;
  ReplaceUnfinished(is_hidden_ ? nullptr : hidden_.c_str(), is_hidden_ ? hidden_.c_str() : nullptr);
}

std::error_code WholeFile::Sync() {
  // Not every folder can be read.
  folder_ = open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  return fsync(descriptor_) == 0 ? std::error_code() : LastError();
}

std::error_code WholeFile::Commit() {
  // Closing a copy reports what a network file system failed to write.
  if (close(dup(descriptor_)) != 0) return LastError();
  if (!is_hidden_) {
    // A link can't replace a file, as renaming can.
    SetHidden(true);
    if (linkat(AT_FDCWD, PathOfDescriptor(descriptor_).c_str(), AT_FDCWD, hidden_.c_str(),
               AT_SYMLINK_FOLLOW) != 0)
      return LastError();
  }
  if (rename(hidden_.c_str(), target_.c_str()) != 0) return LastError();
  SetHidden(false);
  // Not every file system can do this.
  if (folder_ >= 0) fsync(folder_);
  return {};
}

}  // namespace sluice
