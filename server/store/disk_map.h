#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/hash_filter.h"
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
  using Expiry = std::function<bool(absl::string_view bytes)>;

  explicit DiskMap(Resources resources) : resources_(std::move(resources)) {}

  // Whether nothing was committed.
  bool empty() const { return runs_.empty(); }

  // A key comes once at most between commits, and can be found after the next.
  absl::Status Put(absl::string_view key, absl::string_view bytes);
  // It may drop the entries whose bytes have expired.
  absl::Status Commit(const Expiry& has_expired = nullptr);

  // Visits each committed key once or more.
  absl::Status ForEachKey(absl::FunctionRef<absl::Status(absl::string_view)> visit) const;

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

    absl::Status ForEach(
        absl::FunctionRef<absl::Status(absl::string_view key, absl::string_view bytes)> visit)
        const;

    SpillFile file;
    HashFilter filter;
    Vector<Page> pages;
  };

  absl::Status WriteRun(const Expiry& has_expired);

  const Resources resources_;
  // Its keys start with their hashes.
  std::unique_ptr<Sorter> pending_;
  uint64_t pending_bytes_ = 0;
  Buffer scratch_;
  // The oldest first.
  std::vector<std::unique_ptr<Run>> runs_;
};

}  // namespace sluice
