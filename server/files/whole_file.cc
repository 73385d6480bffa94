#include "files/whole_file.h"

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
  if (access(path.c_str(), F_OK) != 0 && errno != ENOENT) error = LastError();
  std::filesystem::path target = error ? "" : EndOfLinks(path, error);
  if (error) return nullptr;
  FileDescriptor folder(open(target.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  if (!folder.is_open()) error = LastError();
  std::unique_ptr<WholeFile> file(
      new WholeFile(std::move(folder), std::move(target), /*watches_signals=*/true));
  if (!error) error = file->Open(mode);
  return error ? nullptr : std::move(file);
}

std::unique_ptr<WholeFile> WholeFile::CreateIn(FileDescriptor folder, std::filesystem::path target,
                                               std::error_code& error) {
  std::unique_ptr<WholeFile> file(
      new WholeFile(std::move(folder), std::move(target), /*watches_signals=*/false));
  error = file->Open(0666);
  return error ? nullptr : std::move(file);
}

WholeFile::~WholeFile() {
  if (!is_hidden_) return;
  unlinkat(folder_.number(), hidden_.filename().c_str(), 0);
  SetHidden(false);
}

std::error_code WholeFile::Open(mode_t mode) {
  const std::string name = target_.filename();
  struct stat before{};
  if (fstatat(folder_.number(), name.c_str(), &before, AT_SYMLINK_NOFOLLOW) == 0) {
    if (!S_ISREG(before.st_mode)) return std::make_error_code(std::errc::permission_denied);
    if (faccessat(folder_.number(), name.c_str(), W_OK, 0) != 0) return LastError();
    replaced_ = {before.st_dev, before.st_ino};
    mode = S_IRUSR | S_IWUSR;
  } else if (errno != ENOENT || name.empty()) {
    return LastError();
  }
  std::random_device random;
  hidden_ =
      target_.parent_path() / absl::StrCat(".sluice-", absl::Hex(random()), absl::Hex(random()));
  if (!OpenNameless(mode) && !OpenHidden(mode)) return LastError();
  if (replaced_) {
    // Only root can give a file away, and others' files are then theirs no longer, as with `mv`.
    [[maybe_unused]] const int owned = fchown(descriptor(), before.st_uid, before.st_gid);
    fchmod(descriptor(), before.st_mode & 0777);
  }
  return {};
}

bool WholeFile::OpenNameless(mode_t mode) {
  // Only /proc can give it a name later.
  if (access("/proc/self/fd", X_OK) != 0) return false;
  descriptor_ =
      FileDescriptor(openat(folder_.number(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  return descriptor_.is_open();
}

bool WholeFile::OpenHidden(mode_t mode) {
  SetHidden(true);
  descriptor_ = FileDescriptor(openat(folder_.number(), hidden_.filename().c_str(),
                                      O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
  return descriptor_.is_open();
}

void WholeFile::SetHidden(bool has_hidden_name) {
  is_hidden_ = has_hidden_name;
  if (!watches_signals_) return;
  ReplaceUnfinished(is_hidden_ ? nullptr : hidden_.c_str(), is_hidden_ ? hidden_.c_str() : nullptr);
}

bool WholeFile::HasSameTarget(const WholeFile& other) const {
  struct stat own{};
  struct stat others{};
  return target_.filename() == other.target_.filename() && fstat(folder_.number(), &own) == 0 &&
         fstat(other.folder_.number(), &others) == 0 && own.st_dev == others.st_dev &&
         own.st_ino == others.st_ino;
}

std::error_code WholeFile::Sync() {
  is_synced_ = true;
  return fsync(descriptor()) == 0 ? std::error_code() : LastError();
}

std::error_code WholeFile::Commit() {
  // Closing a copy reports what a network file system failed to write.
  if (close(dup(descriptor())) != 0) return LastError();
  const int folder = folder_.number();
  const std::string hidden = hidden_.filename();
  if (!is_hidden_) {
    // A link can't replace a file, as renaming can.
    SetHidden(true);
    if (linkat(AT_FDCWD, PathOfDescriptor(descriptor()).c_str(), folder, hidden.c_str(),
               AT_SYMLINK_FOLLOW) != 0)
      return LastError();
  }
  if (renameat(folder, hidden.c_str(), folder, target_.filename().c_str()) != 0) return LastError();
  SetHidden(false);
  // Not every folder can be read, and not every file system can do this. Closing the descriptor
  // must wait, as that ends the process's locks on the folder.
  if (is_synced_) synced_folder_ = FileDescriptor(openat(folder, ".", O_RDONLY | O_CLOEXEC));
  if (synced_folder_.is_open()) fsync(synced_folder_.number());
  return {};
}

}  // namespace sluice
