#include "store/distinct_names.h"

#include <algorithm>
#include <utility>

namespace sluice {

size_t DistinctNames::Add(absl::string_view key, absl::string_view name, size_t lane,
                          uint64_t morsel) {
  const Budget::Scope scope(budget_);
  std::unique_ptr<Lane>& own = lanes_[lane];
  if (own == nullptr) own = std::make_unique<Lane>();
  if (own->keys.Number(key) == own->names.size())
    own->names.push_back({own->bytes.Copy(key), own->bytes.Copy(name), morsel});
  return own->names.size();
}

const DistinctNames::List& DistinctNames::Merge() {
  const std::lock_guard lock(mutex_);
  if (all_ == nullptr) all_ = SoFar();
  is_merged_.store(true, std::memory_order_release);
  return *all_;
}

std::unique_ptr<const DistinctNames::List> DistinctNames::SoFar() const {
  const Budget::Scope scope(budget_);
  Vector<Name> met;
  for (const std::unique_ptr<Lane>& lane : lanes_) {
    if (lane != nullptr) met.insert(met.end(), lane->names.begin(), lane->names.end());
  }
  std::ranges::stable_sort(met, {}, &Name::morsel);
  auto all = std::make_unique<List>();
  for (const Name& name : met) {
    if (all->places.Number(name.key) == all->names.size()) all->names.push_back(name.text);
  }
  return all;
}

}  // namespace sluice
