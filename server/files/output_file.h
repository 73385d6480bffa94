#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/compression.h"
#include "files/whole_file.h"

namespace sluice {

// A regular file appears whole at Commit(), or not at all. A device or a pipe is written in place.
// It is compressed if its name says so.
class OutputFile {
 public:
  // Messages call it `name`.
  OutputFile(std::string name, std::unique_ptr<WholeFile> whole)
      : name_(std::move(name)), whole_(std::move(whole)) {}
  OutputFile(std::string name, FileDescriptor in_place)
      : name_(std::move(name)), in_place_(std::move(in_place)) {}

  const std::string& name() const { return name_; }
  // Null if it is written in place.
  const WholeFile* whole() const { return whole_.get(); }
  // The real path of the file that Commit() replaces, or "".
  std::string target() const { return whole_ == nullptr ? "" : whole_->target().string(); }
  int descriptor() const { return whole_ == nullptr ? in_place_.number() : whole_->descriptor(); }
  // So far.
  uint64_t size() const { return size_; }

  absl::Status Write(absl::string_view bytes);
  // Comes after the last Write(), and before Commit().
  absl::Status End();
  // As WholeFile's. It follows End().
  absl::Status Sync();
  absl::Status Commit();

 private:
  absl::Status WriteAsIs(absl::string_view bytes);
  void ReserveAhead(size_t bytes);
  absl::Status StatusOf(std::error_code error) const;

  std::string name_;
  // Null unless it is compressed.
  std::unique_ptr<CompressionStream> packing_ = CompressionStream::Packing(name_);
  // It has one of these.
  std::unique_ptr<WholeFile> whole_;
  FileDescriptor in_place_;
  uint64_t size_ = 0;
  // How far the file system has been asked for space.
  uint64_t reserved_ = 0;
};

}  // namespace sluice
