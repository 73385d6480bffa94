#include "engine/catalogue/type_cache.h"

#include <utility>

namespace sluice {

absl::StatusOr<std::shared_ptr<const TypeSet>> TypeCache::Get(absl::string_view descriptors) {
  if (descriptors.size() > TypeSet::kMaxBytes) return TypeSet::Build(descriptors).status();
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(descriptors); found != index_.end()) {
      slots_.splice(slots_.begin(), slots_, found->second);
      return found->second->types;
    }
  }
  const size_t bytes = TypeSet::Footprint(descriptors.size());
  if (!memory_.TryTake(bytes)) return OutOfMemory(memory_);
  absl::StatusOr<std::unique_ptr<const TypeSet>> built = TypeSet::Build(descriptors);
  if (!built.ok()) {
    memory_.Release(bytes);
    return built.status();
  }
  std::shared_ptr<const TypeSet> types(built->release(),
                                       [&memory = memory_, bytes](const TypeSet* done) {
                                         memory.Release(bytes);
                                         delete done;
                                       });
  {
    const std::lock_guard lock(mutex_);
    if (index_.contains(descriptors)) return types;
    slots_.push_front({std::string(descriptors), types});
    index_.emplace(slots_.front().descriptors, slots_.begin());
    bytes_ += bytes;
  }
  Trim(memory_.limit() / 8);
  return types;
}

void TypeCache::Trim(size_t bytes) {
  const std::lock_guard lock(mutex_);
  while (bytes_ > bytes) {
    bytes_ -= TypeSet::Footprint(slots_.back().descriptors.size());
    index_.erase(slots_.back().descriptors);
    slots_.pop_back();
  }
}

}  // namespace sluice
