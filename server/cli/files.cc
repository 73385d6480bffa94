#include "cli/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

// A file that can't be opened is a wrong command; one that fails later is not.
absl::Status Trouble(ProblemKind kind, absl::string_view verb, const std::string& path,
                     int error = errno) {
  return Failure(kind, absl::StrCat("can't ", verb, " ", Printable(path), ": ",
                                    std::generic_category().message(error)));
}

// The temporary files that a fatal signal must not leave behind: one for each output of a pipeline.
std::array<std::atomic<const char*>, 1024> unfinished;

void RemoveUnfinished(int signal) {
  for (const auto& path : unfinished) {
    if (const char* name = path.load()) unlink(name);
  }
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void ReplaceUnfinished(const char* before, const char* after) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(signal, RemoveUnfinished) == SIG_IGN)
      static_cast<void>(std::signal(signal, SIG_IGN));
  }
  if (auto* slot = std::find(unfinished.begin(), unfinished.end(), before);
      slot != unfinished.end())
    *slot = after;
}

// Not every folder can be read, and not every file system can do this.
void SyncFolderOf(const std::filesystem::path& file) {
  const int folder = open(file.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace

absl::Status InputFile::Check(const std::string& path) {
  if (path == "-") return absl::OkStatus();
  if (access(path.c_str(), R_OK) != 0) return Trouble(ProblemKind::kPipeline, "read", path);
  std::error_code error;
  return std::filesystem::is_directory(path, error)
             ? Trouble(ProblemKind::kPipeline, "read", path, EISDIR)
             : absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(const std::string& path) {
  RETURN_IF_ERROR(Check(path));
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Trouble(ProblemKind::kPipeline, "read", path);
  return std::unique_ptr<InputFile>(new InputFile(path, descriptor));
}

InputFile::~InputFile() { close(descriptor_); }

bool InputFile::Ready() const {
  constexpr int kMilliseconds = 50;
  pollfd watched{.fd = descriptor_, .events = POLLIN};
  return poll(&watched, 1, kMilliseconds) > 0;
}

absl::StatusOr<std::string> InputFile::Read(size_t most) {
  std::string bytes(most, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, bytes.data(), most));
  if (count < 0) return Trouble(ProblemKind::kInput, "read", path_);
  bytes.resize(count);
  return bytes;
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t most) {
  ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(path));
  for (std::string text;;) {
    ASSIGN_OR_RETURN(const std::string more, file->Read(std::min(64 * kKiB, most - text.size())));
    if (more.empty()) return text;
    text += more;
  }
}

absl::StatusOr<std::string> ReadUnpacked(const std::string& path, const Limits& limits) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  const std::unique_ptr<CompressionStream> packed = CompressionStream::Unpacking(path);
  if (packed == nullptr) return bytes;
  std::string text;
  const auto add = [&](const std::string& piece) {
    text += piece;
    if (text.size() <= limits.call_memory) return absl::OkStatus();
    return Failure(ProblemKind::kLimit,
                   absl::StrCat(Printable(path), " unpacks to more than --call-memory (",
                                FormatSize(limits.call_memory), ")"));
  };
  RETURN_IF_ERROR(packed->Add(bytes, add));
  RETURN_IF_ERROR(packed->Add("", add));
  return text;
}

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Open(const std::string& path) {
  std::unique_ptr<OutputFile> file(new OutputFile(path == "-" ? "standard output" : path));
  struct stat before{};
  const bool exists = stat(path.c_str(), &before) == 0;
  // These may lead to a regular file that the shell has open.
  const bool is_descriptor = absl::StartsWith(path, "/dev/std") ||
                             absl::StartsWith(path, "/dev/fd/") || absl::StartsWith(path, "/proc/");
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
    file->descriptor_ = dup(path == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO);
  } else if (is_descriptor || (exists && !S_ISREG(before.st_mode))) {
    file->descriptor_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else if (!exists || access(path.c_str(), W_OK) == 0) {
    std::error_code error;
    const std::filesystem::path target =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
    if (error) return Trouble(ProblemKind::kPipeline, "write", path, error.value());
    file->target_ = target;
    file->temporary_ = target.parent_path() / ".sluice-XXXXXX";
    file->descriptor_ = mkostemp(file->temporary_.data(), O_CLOEXEC);
  }
  if (file->descriptor_ < 0) return Trouble(ProblemKind::kPipeline, "write", path);
  if (!file->temporary_.empty()) {
    ReplaceUnfinished(nullptr, file->temporary_.c_str());
    const mode_t mask = umask(0);
    umask(mask);
    // Only root can give a file away, and others' files are then theirs no longer, as with `mv`.
    [[maybe_unused]] const int owned =
        exists ? fchown(file->descriptor_, before.st_uid, before.st_gid) : 0;
    fchmod(file->descriptor_, exists ? before.st_mode & 0777 : 0666 & ~mask);
  }
  return file;
}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  if (temporary_.empty()) return;
  unlink(temporary_.c_str());
  ReplaceUnfinished(temporary_.c_str(), nullptr);
}

absl::Status OutputFile::Write(absl::string_view bytes) {
  if (packing_ == nullptr || bytes.empty()) return WriteAsIs(bytes);
  return packing_->Add(bytes, [this](const std::string& packed) { return WriteAsIs(packed); });
}

absl::Status OutputFile::End() {
  if (packing_ == nullptr) return absl::OkStatus();
  return packing_->Add("", [this](const std::string& packed) { return WriteAsIs(packed); });
}

absl::Status OutputFile::WriteAsIs(absl::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) return Trouble(ProblemKind::kInput, "write", path_);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Sync() {
  is_synced_ = true;
  if (temporary_.empty() || fsync(descriptor_) == 0) return absl::OkStatus();
  return Trouble(ProblemKind::kInput, "write", path_);
}

absl::Status OutputFile::Commit() {
  if (temporary_.empty()) return absl::OkStatus();
  // Closing a copy reports what a network file system failed to write.
  if (close(dup(descriptor_)) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0)
    return Trouble(ProblemKind::kInput, "write", path_);
  ReplaceUnfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
  if (is_synced_) SyncFolderOf(target_);
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<FileLock>> FileLock::Take(const std::string& target) {
  std::filesystem::path path = target;
  path.replace_filename(absl::StrCat(".", path.filename().string(), ".sluice-lock"));
  for (;;) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor < 0) return Trouble(ProblemKind::kPipeline, "write", path);
    struct stat locked{};
    struct stat named{};
    const int error =
        flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &locked) == 0 ? 0 : errno;
    // The last holder may have removed it meanwhile.
    if (error == 0 && stat(path.c_str(), &named) == 0 && named.st_ino == locked.st_ino)
      return std::unique_ptr<FileLock>(new FileLock(path, descriptor));
    close(descriptor);
    if (error == EWOULDBLOCK)
      return Failure(ProblemKind::kInput, absl::StrCat("another run is using ", Printable(target)));
    if (error != 0) return Trouble(ProblemKind::kInput, "lock", path, error);
  }
}

FileLock::~FileLock() {
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace sluice
