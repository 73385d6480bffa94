#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/buffer.h"
#include "base/status_macros.h"
#include "store/record_store.h"

namespace sluice {

// Entries of bytes that lanes write at the same time, to be read back in the order of their
// morsels. They are kept in blocks, which go to disk when memory is short.
class Spool {
 public:
  Spool(size_t lanes, Resources resources) : resources_(std::move(resources)), lanes_(lanes) {}

  // Calls `write` with a Buffer to append one entry to. A lane's morsels must not decrease.
  template <typename Write>
  absl::Status Add(size_t lane, uint64_t morsel, Write write) {
    Lane* own = lanes_[lane].get();
    if (own == nullptr || own->open.size() >= kBlockBytes || morsel > own->last_morsel + 1)
        [[unlikely]] {
      ASSIGN_OR_RETURN(own, BeginBlock(lane, morsel));
    }
    own->last_morsel = morsel;
    write(own->open);
    return absl::OkStatus();
  }

  // Ends the input. After that it is thread-safe.
  absl::Status Seal();
  size_t blocks() const { return order_.size(); }
  // Whole entries. They live as long as the spool and `arena`.
  absl::StatusOr<absl::string_view> ReadBlock(size_t number, Arena& arena) const;

 private:
  static constexpr size_t kBlockBytes = 128 * kKiB;

  // A block starts with its size, and has the entries of morsels that follow each other.
  struct alignas(kCacheLine) Lane {
    explicit Lane(const Resources& resources) : blocks(resources) {}

    absl::Status EndBlock();

    RecordStore blocks;
    Vector<uint64_t> first_morsels;
    Buffer open;
    uint64_t last_morsel = 0;
  };

  struct Place {
    uint64_t morsel;
    const RecordStore* blocks;
    size_t number;
  };

  absl::StatusOr<Lane*> BeginBlock(size_t lane, uint64_t morsel);

  const Resources resources_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  Vector<Place> order_;
};

}  // namespace sluice
