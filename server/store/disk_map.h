#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/sorter.h"
#include "store/spill_file.h"

namespace sluice {

// Bytes by key, on disk, with next to nothing in memory for each. No key may be a prefix of
// another.
//
// It is a small log-structured merge tree. Each commit writes a run, in the order of the keys'
// hashes, and takes in the earlier runs that are not much larger. So there are few runs to look in,
// and what was overwritten gives its room back.
class DiskMap {
 public:
  explicit DiskMap(Resources resources) : resources_(std::move(resources)) {}

  // Whether nothing was committed.
  bool empty() const { return runs_.empty(); }

  // A key comes once at most between commits, and can be found after the next.
  absl::Status Put(absl::string_view key, absl::string_view bytes);
  absl::Status Commit();

  // What was put last for the key, which then lies in `buffer`. Thread-safe.
  absl::StatusOr<std::optional<absl::string_view>> Find(absl::string_view key,
                                                        Buffer& buffer) const;

 private:
  // Each entry is two parts, a key and its bytes. Those with one hash are in one page.
  struct Run {
    struct Page {
      uint64_t first_hash;
      uint64_t offset;
    };

    explicit Run(const Resources& resources) : file(resources) {}

    absl::Status ReadPage(size_t page, Buffer& buffer) const;

    SpillFile file;
    Vector<Page> pages;
  };

  absl::Status TakeIn(const Run& run);
  absl::Status WriteRun();

  const Resources resources_;
  // Its keys start with their hashes.
  std::unique_ptr<Sorter> pending_;
  uint64_t pending_bytes_ = 0;
  Buffer scratch_;
  // The oldest first.
  std::vector<std::unique_ptr<Run>> runs_;
};

}  // namespace sluice
