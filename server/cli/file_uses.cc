#include "cli/file_uses.h"

#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "cli/connect.h"

namespace sluice {

void FileUses::AddRead(const std::string& path, std::string role) {
  AddInput(path, {Access::kRead, std::move(role)});
}

void FileUses::AddMainInput(const std::string& path) {
  AddInput(path, {Access::kMainInput, "one of the inputs"});
}

void FileUses::AddInput(const std::string& path, Use use) {
  struct stat file{};
  if ((path == "-" ? fstat(STDIN_FILENO, &file) : stat(path.c_str(), &file)) == 0)
    uses_.emplace(Identity{file.st_dev, file.st_ino, ""}, std::move(use));
}

absl::Status FileUses::AddOutput(const OutputFile& file, const std::string& role,
                                 bool has_all_results) {
  const std::string target = file.target();
  const Access access = target.empty() ? Access::kInPlace : Access::kReplaced;
  struct stat found{};
  const bool exists =
      (target.empty() ? fstat(file.descriptor(), &found) : stat(target.c_str(), &found)) == 0;
  if (exists && !S_ISREG(found.st_mode)) return absl::OkStatus();
  const Identity identity{found.st_dev, found.st_ino, exists ? "" : target};

  for (auto [at, end] = uses_.equal_range(identity); at != end; ++at) {
    const Use& other = at->second;
    if (other.access == Access::kInPlace && access == Access::kInPlace) continue;
    if (other.access == Access::kMainInput && access == Access::kReplaced && has_all_results)
      continue;
    if (other.access >= Access::kInPlace) {
      return UsageError(absl::StrCat("two outputs would be written to ", Printable(file.name()),
                                     "; give ", other.role, " and ", role, " a file each"));
    }
    return UsageError(absl::StrCat(role, " would overwrite ", other.role,
                                   ", which is the same file as ", Printable(file.name()),
                                   "; write to another file"));
  }
  uses_.emplace(identity, Use{access, role});
  return absl::OkStatus();
}

}  // namespace sluice
