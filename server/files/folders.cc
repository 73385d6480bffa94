#include "files/folders.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <optional>

namespace sluice {
namespace {

using std::filesystem::path;

FileDescriptor OpenConfined(const FileDescriptor& folder, const path& inner, int flags) {
  open_how how{.flags = static_cast<uint64_t>(flags | O_CLOEXEC),
               .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS};
  // It gives up on a link with `..` if anything is renamed meanwhile.
  constexpr int kTries = 16;
  int64_t number = -1;
  for (int tries = 0; tries < kTries && number < 0 && (tries == 0 || errno == EAGAIN); ++tries)
    number = syscall(SYS_openat2, folder.number(), inner.c_str(), &how, sizeof how);
  return FileDescriptor(static_cast<int>(number));
}

// `whole` as seen from `folder`, if it starts with that.
std::optional<path> Within(const path& folder, const path& whole) {
  path inner = whole.lexically_relative(folder);
  return inner.empty() || *inner.begin() == ".." ? std::nullopt : std::optional(std::move(inner));
}

bool IsPlainAndAbsolute(const std::string& text) {
  if (text.size() >= PATH_MAX || text.find('\0') != std::string::npos) return false;
  const path whole = text;
  return whole.is_absolute() && std::ranges::count(whole, path("..")) == 0;
}

absl::Status Denied(absl::string_view verb, const std::string& text, absl::string_view flag,
                    bool has_folders) {
  constexpr size_t kShownBytes = 300;
  const std::string reason =
      has_folders ? absl::StrCat(
                        "it must be the absolute path, without `..`, of a regular file "
                        "in a folder that the server can reach beneath one of its ",
                        flag)
                  : absl::StrCat("it was started without ", flag);
  return Failure(ProblemKind::kDenied,
                 absl::StrCat("the server can't ", verb, " ", Printable(Shorten(text, kShownBytes)),
                              ": ", reason));
}

}  // namespace

absl::Status Folders::Add(const std::string& text, absl::string_view flag,
                          std::vector<Folder>& to) {
  const auto refuse = [&](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(flag, " (", Printable(text), ") ", why));
  };
  std::error_code error;
  Folder folder{std::filesystem::absolute(text, error).lexically_normal(),
                std::filesystem::canonical(text, error),
                FileDescriptor(open(text.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC))};
  if (error || !folder.descriptor.is_open()) return refuse("is no folder");
  if (!OpenConfined(folder.descriptor, ".", O_PATH).is_open()) {
    return refuse(errno == EACCES
                      ? "can't be entered"
                      : "needs `openat2`, which this kernel or its seccomp profile lacks");
  }
  to.push_back(std::move(folder));
  return absl::OkStatus();
}

bool Folders::CanChange(const std::string& text) const {
  std::error_code error;
  const path real = std::filesystem::canonical(text, error);
  return !error && std::ranges::any_of(written_, [&](const Folder& folder) {
    return Within(folder.real, real) || Within(real, folder.real);
  });
}

FileDescriptor Folders::OpenBeneath(const std::vector<Folder>& folders, const path& whole,
                                    int flags) {
  for (const Folder& folder : folders) {
    for (const path* start : {&folder.given, &folder.real}) {
      const std::optional<path> inner = Within(*start, whole);
      if (!inner) continue;
      if (FileDescriptor opened = OpenConfined(folder.descriptor, *inner, flags); opened.is_open())
        return opened;
    }
  }
  return FileDescriptor();
}

absl::StatusOr<std::shared_ptr<const RegularFile>> Folders::OpenInput(
    const std::string& text) const {
  constexpr int kForReading = O_RDONLY | O_NONBLOCK | O_NOCTTY;
  const auto open_as = [&](int flags) {
    return RegularFile::Of(reads_anything_ ? FileDescriptor(open(text.c_str(), flags | O_CLOEXEC))
                                           : OpenBeneath(read_, text, flags),
                           text);
  };
  // Merely opening a device or a pipe can have an effect, so it first only looks.
  if ((reads_anything_ || IsPlainAndAbsolute(text)) && open_as(O_PATH) != nullptr) {
    if (auto file = open_as(kForReading)) return file;
  }
  return reads_anything_ ? FileTrouble(ProblemKind::kInput, "read", text)
                         : Denied("read", text, "--read-files", !read_.empty());
}

absl::StatusOr<std::unique_ptr<OutputFile>> Folders::OpenOutput(const std::string& text) const {
  FileDescriptor parent;
  if (IsPlainAndAbsolute(text))
    parent = OpenBeneath(written_, path(text).parent_path(), O_PATH | O_DIRECTORY);
  std::error_code error;
  if (parent.is_open()) {
    if (std::unique_ptr<WholeFile> whole = WholeFile::CreateIn(std::move(parent), text, error))
      return std::make_unique<OutputFile>(text, std::move(whole));
  }
  return error == std::errc::no_space_on_device
             ? FileTrouble(ProblemKind::kLimit, "write", text, error.value())
             : Denied("write", text, "--write-files", !written_.empty());
}

}  // namespace sluice
