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
#include "base/buffer.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/compression.h"

namespace sluice {
namespace {

// Such a path may lead to a regular file that the shell has open.
bool NamesDescriptor(const std::string& path) {
  return absl::StartsWith(path, "/dev/std") || absl::StartsWith(path, "/dev/fd/") ||
         absl::StartsWith(path, "/proc/");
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
  if (access(path.c_str(), R_OK) != 0) return FileTrouble(ProblemKind::kPipeline, "read", path);
  std::error_code error;
  return std::filesystem::is_directory(path, error)
             ? FileTrouble(ProblemKind::kPipeline, "read", path, EISDIR)
             : absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<InputFile>> InputFile::Open(const std::string& path) {
  RETURN_IF_ERROR(Check(path));
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return FileTrouble(ProblemKind::kPipeline, "read", path);
  // A pipe then has enough at a time for several threads. For anything else this does nothing.
  fcntl(descriptor, F_SETPIPE_SZ, static_cast<int>(kMiB));
  return std::unique_ptr<InputFile>(new InputFile(path, descriptor));
}

bool InputFile::CanBeReadInPlace(const std::string& path) {
  // Some of the kernel's files have content that their size doesn't tell of.
  struct stat facts{};
  return path != "-" && !NamesDescriptor(path) && !absl::StartsWith(path, "/sys/") &&
         stat(path.c_str(), &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
}

bool InputFile::Ready(int milliseconds) const {
  pollfd watched{.fd = descriptor_.number(), .events = POLLIN};
  return poll(&watched, 1, milliseconds) > 0;
}

absl::StatusOr<SharedBytes> InputFile::Read(size_t most) {
  Buffer bytes;
  char* const room = bytes.Reserve(most);
  const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_.number(), room, most));
  if (count < 0) return FileTrouble(ProblemKind::kInput, "read", path_);
  bytes.Commit(room + count);
  // A small piece must not hold on to so much room.
  return bytes.size() < most / 4 ? SharedBytes::Of(std::string(bytes.view())) : bytes.GiveAway();
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t most) {
  ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(path));
  for (std::string text;;) {
    ASSIGN_OR_RETURN(const SharedBytes more, file->Read(std::min(64 * kKiB, most - text.size())));
    if (more.view.empty()) return text;
    absl::StrAppend(&text, more.view);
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

absl::StatusOr<std::unique_ptr<OutputFile>> OpenOutputFile(const std::string& path,
                                                           bool is_private) {
  const std::string name = path == "-" ? "standard output" : path;
  struct stat before{};
  const bool is_special = stat(path.c_str(), &before) == 0 && !S_ISREG(before.st_mode);
  FileDescriptor in_place;
  if (path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
    const int stream = path == "/dev/stderr" ? STDERR_FILENO : STDOUT_FILENO;
    if (IsClosed(stream))
      return Failure(ProblemKind::kPipeline, name + " is closed; name a file to write");
    in_place = FileDescriptor(dup(stream));
  } else if (NamesDescriptor(path) || is_special) {
    in_place = FileDescriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  } else {
    std::error_code error;
    std::unique_ptr<WholeFile> whole = WholeFile::Create(path, is_private ? 0600 : 0666, error);
    if (error) return FileTrouble(ProblemKind::kPipeline, "write", path, error.value());
    return std::make_unique<OutputFile>(name, std::move(whole));
  }
  if (!in_place.is_open()) return FileTrouble(ProblemKind::kPipeline, "write", path);
  return std::make_unique<OutputFile>(name, std::move(in_place));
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
    return FileTrouble(ProblemKind::kInput, "lock", target);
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
