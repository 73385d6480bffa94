#include "record/arena.h"

#include <algorithm>

#include "base/limits.h"

namespace sluice {
namespace {

constexpr size_t kFirstBlock = 4 * kKiB;
constexpr size_t kLargestBlock = Block::kHugePage;
// Spare blocks are kept up to this much, so that one huge record doesn't leave its memory behind.
constexpr size_t kMaxSpare = 4 * kMiB;

}  // namespace

void Arena::Release() {
  DropBlocksAfter(1);
  KeepBlocks(1);
  next_ = blocks_.front().data();
}

void Arena::Grow(size_t bytes) {
  if (in_use_ == blocks_.size() || blocks_[in_use_].size() < bytes) {
    const size_t size = std::max(bytes, std::clamp(bytes_ / 2, kFirstBlock, kLargestBlock));
    KeepBlocks(in_use_);
    blocks_.emplace_back(size);
  }
  const Block& block = blocks_[in_use_++];
  next_ = block.data();
  end_ = next_ + block.size();
  bytes_ += block.size();
}

void Arena::DropBlocksAfter(size_t count) {
  while (in_use_ > count) bytes_ -= blocks_[--in_use_].size();
  end_ = blocks_[count - 1].data() + blocks_[count - 1].size();
  size_t spare = 0;
  while (count < blocks_.size() && spare + blocks_[count].size() <= kMaxSpare) {
    spare += blocks_[count++].size();
  }
  KeepBlocks(count);
}

void Arena::KeepBlocks(size_t count) {
  while (blocks_.size() > count) blocks_.pop_back();
}

}  // namespace sluice
