#include "store/sorted_queue.h"

#include <algorithm>
#include <span>

#include "base/status_macros.h"

namespace sluice {

absl::Status SortedQueue::Add(const SortEntry& entry) {
  if (pending_ == nullptr) pending_ = std::make_unique<Run>(resources_);
  ++pending_->left;
  return pending_->sorter.Add(entry);
}

absl::Status SortedQueue::Commit() {
  if (pending_ == nullptr) return absl::OkStatus();
  for (; !runs_.empty() && runs_.back()->left <= 2 * pending_->left; runs_.pop_back()) {
    SortedReader& reader = *runs_.back()->reader;
    RETURN_IF_ERROR(Add(reader.entry()));
    RETURN_IF_ERROR(reader.ForEach([this](const SortEntry& entry) { return Add(entry); }));
  }
  RETURN_IF_ERROR(pending_->sorter.Seal());
  const Sorter* const sorter = &pending_->sorter;
  pending_->reader = std::make_unique<SortedReader>(std::span(&sorter, 1));
  RETURN_IF_ERROR(pending_->reader->Next().status());
  runs_.push_back(std::move(pending_));
  FindFirst();
  return absl::OkStatus();
}

absl::Status SortedQueue::Pop() {
  Run& run = *runs_[first_];
  if (--run.left == 0) {
    runs_.erase(runs_.begin() + static_cast<ptrdiff_t>(first_));
  } else {
    RETURN_IF_ERROR(run.reader->Next().status());
  }
  FindFirst();
  return absl::OkStatus();
}

void SortedQueue::FindFirst() {
  const auto key = [](const std::unique_ptr<Run>& run) { return run->reader->entry().key; };
  first_ = std::ranges::min_element(runs_, {}, key) - runs_.begin();
}

}  // namespace sluice
