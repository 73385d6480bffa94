#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/status_macros.h"
#include "store/grouper.h"

namespace sluice {

// Counts distinct keys, on disk if need be.
class DistinctCounter {
 public:
  explicit DistinctCounter(const Resources& resources) : grouper_(resources) {}

  absl::Status Add(absl::string_view key) {
    const std::optional<size_t> number = grouper_.Number(key);
    if (!number) return grouper_.Add({key});
    count_ += *number == count_ ? 1 : 0;
    return absl::OkStatus();
  }

  // Call it once.
  absl::StatusOr<uint64_t> Count() {
    RETURN_IF_ERROR(grouper_.Drain([this](const Entry& /*entry*/, bool starts_group) {
      count_ += starts_group ? 1 : 0;
      return absl::OkStatus();
    }));
    return count_;
  }

 private:
  Grouper grouper_;
  uint64_t count_ = 0;
};

}  // namespace sluice
