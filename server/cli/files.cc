#include "cli/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <functional>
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

// Whether ReserveStandardStreams() found it so.
bool IsClosed(int stream) { return (fcntl(stream, F_GETFL) & O_PATH) != 0; }

}  // namespace

void ReserveStandardStreams() {
  // A new descriptor gets the lowest free number.
  int descriptor = 0;
  do {
    descriptor = open("/", O_PATH);
  } while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  close(descriptor);
}

absl::Status InputFile::Check(const std::string& path) {
  if ((path == "-" || path == "/dev/stdin") && IsClosed(STDIN_FILENO))
    return Failure(ProblemKind::kPipeline, "standard input is closed; name a file to read");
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

absl::StatusOr<std::unique_ptr<OutputFile>> OutputFile::Open(const std::string& path,
                                                             bool is_private) {
  std::unique_ptr<OutputFile> file(new OutputFile(path == "-" ? "standard output" : path));
  struct stat before{};
  const bool is_special = stat(path.c_str(), &before) == 0 && !S_ISREG(before.st_mode);
  // These may lead to a regular file that the shell has open.
  const bool is_descriptor = absl::StartsWith(path, "/dev/std") ||
                             absl::StartsWith(path, "/dev/fd/") || absl::StartsWith(path, "/proc/");
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
    const int stream = path == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO;
    if (IsClosed(stream))
      return Failure(ProblemKind::kPipeline, file->path_ + " is closed; name a file to write");
    file->in_place_ = dup(stream);
  } else if (is_descriptor || is_special) {
    file->in_place_ = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    std::error_code error;
    file->whole_ = WholeFile::Create(path, is_private ? 0600 : 0666, error);
    if (error) return Trouble(ProblemKind::kPipeline, "write", path, error.value());
  }
  if (file->descriptor() < 0) return Trouble(ProblemKind::kPipeline, "write", path);
  return file;
}

OutputFile::~OutputFile() {
  if (in_place_ >= 0) close(in_place_);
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
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor(), bytes.data(), bytes.size()));
    if (count < 0) return Trouble(ProblemKind::kInput, "write", path_);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status OutputFile::StatusOf(std::error_code error) const {
  return error ? Trouble(ProblemKind::kInput, "write", path_, error.value()) : absl::OkStatus();
}

absl::Status OutputFile::Sync() {
  return whole_ == nullptr ? absl::OkStatus() : StatusOf(whole_->Sync());
}

absl::Status OutputFile::Commit() {
  return whole_ == nullptr ? absl::OkStatus() : StatusOf(whole_->Commit());
}

absl::StatusOr<std::unique_ptr<FileLock>> FileLock::Take(const std::string& target) {
  const std::filesystem::path path = target;
  std::unique_ptr<FileLock> lock(new FileLock);
  lock->folder_ = open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  // A folder takes only shared locks, so each run sets its own and then looks for another.
  const auto byte = static_cast<off_t>(std::hash<std::string>()(path.filename()) >> 2);
  struct flock own{.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  struct flock other = own;
  other.l_type = F_WRLCK;
  if (lock->folder_ < 0 || fcntl(lock->folder_, F_SETLK, &own) != 0 ||
      fcntl(lock->folder_, F_GETLK, &other) != 0)
    return Trouble(ProblemKind::kInput, "lock", target);
  // Other machines that share the folder see only a lock on a file.
  lock->file_ = open(target.c_str(), O_RDWR | O_CLOEXEC);
  if (other.l_type != F_UNLCK ||
      (lock->file_ >= 0 && flock(lock->file_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK))
    return Failure(ProblemKind::kInput, absl::StrCat("another run is using ", Printable(target)));
  return lock;
}

FileLock::~FileLock() {
  for (const int descriptor : {file_, folder_}) {
    if (descriptor >= 0) close(descriptor);
  }
}

}  // namespace sluice
