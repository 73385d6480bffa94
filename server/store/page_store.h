#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/resources.h"
#include "store/spill_file.h"

namespace sluice {

// Byte strings that stay where they are until they are freed, after which their room is used again.
// Each takes whole pages, in memory or, once that is short, on disk, and is known by a *ticket* of
// a few bytes. It must be made and used under its budget's scope.
class PageStore {
 public:
  static constexpr size_t kPageBytes = 4 * kKiB;

  explicit PageStore(const Resources& resources) : resources_(resources), file_(resources) {}

  // These two append to their last argument.
  absl::Status Put(absl::string_view bytes, Buffer& ticket);
  absl::Status Read(absl::string_view ticket, Buffer& bytes) const;
  void Free(absl::string_view ticket);

 private:
  absl::Status Spill();

  const Resources resources_;
  // By their numbers. The others lie on disk, in the order of those.
  absl::flat_hash_map<uint64_t, Buffer> in_memory_;
  uint64_t pages_ = 0;
  Vector<uint64_t> free_;
  SpillFile file_;
};

}  // namespace sluice
