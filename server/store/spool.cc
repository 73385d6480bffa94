#include "store/spool.h"

#include <algorithm>

namespace sluice {

absl::Status Spool::Lane::EndBlock() {
  StoreAt(open.data(), open.size());
  RETURN_IF_ERROR(blocks.Add(open.view()));
  open.Clear();
  return absl::OkStatus();
}

absl::StatusOr<Spool::Lane*> Spool::BeginBlock(size_t lane, uint64_t morsel) {
  const Budget::Scope scope(resources_.budget);
  std::unique_ptr<Lane>& own = lanes_[lane];
  if (own == nullptr) {
    own = std::make_unique<Lane>(resources_);
  } else {
    RETURN_IF_ERROR(own->EndBlock());
  }
  own->first_morsels.push_back(morsel);
  own->open.Append(BytesOf(size_t{0}));
  return own.get();
}

absl::Status Spool::Seal() {
  const Budget::Scope scope(resources_.budget);
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    if (lane == nullptr) continue;
    RETURN_IF_ERROR(lane->EndBlock());
    lane->open = {};
    RETURN_IF_ERROR(lane->blocks.Seal());
    for (size_t number = 0; number < lane->blocks.size(); ++number)
      order_.push_back({lane->first_morsels[number], &lane->blocks, number});
  }
  std::ranges::sort(order_, {}, [](const Place& at) { return std::pair(at.morsel, at.number); });
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> Spool::ReadBlock(size_t number, Arena& arena) const {
  const Place& place = order_[number];
  ASSIGN_OR_RETURN(const char* block, place.blocks->Read(place.number, arena));
  return absl::string_view(block, LoadAt<size_t>(block)).substr(sizeof(size_t));
}

}  // namespace sluice
