#include "record/arena.h"

#include <algorithm>

#include "base/limits.h"

namespace sluice {
namespace {

constexpr size_t kFirstBlock = 4 * kKiB;
constexpr size_t kLargestBlock = Block::kHugePage;
// Spare blocks are kept up to this much, so that one huge record doesn't leave its memory behind.
constexpr size_t kMaxSpare = 2 * kMiB;

}  // namespace

void Arena::Release() {
  blocks_.clear();
  next_ = end_ = nullptr;
  in_use_ = bytes_ = 0;
}

void Arena::Grow(size_t bytes) {
  // The first block is never freed by a scope, so it must be small.
  if (in_use_ == 0 && bytes > kFirstBlock) Grow(0);
  if (in_use_ == blocks_.size() || blocks_[in_use_].size() < bytes) {
    blocks_.resize(in_use_);
    blocks_.emplace_back(std::max(bytes, std::clamp(bytes_ / 2, kFirstBlock, kLargestBlock)),
                         budget_);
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
  blocks_.resize(count);
}

}  // namespace sluice
