#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"

namespace sluice {

// Owns a file descriptor, unless that is negative.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

// "can't read a.json: …". A full disk is a limit, whatever the `kind`.
inline absl::Status FileTrouble(ProblemKind kind, absl::string_view verb, const std::string& path,
                                int error = errno) {
  return Failure(error == ENOSPC || error == EDQUOT || error == EFBIG ? ProblemKind::kLimit : kind,
                 absl::StrCat("can't ", verb, " ", Printable(path), ": ",
                              std::generic_category().message(error)));
}

}  // namespace sluice
