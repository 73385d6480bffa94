#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace sluice {

// Likely mistakes, each kept once with a count and its first position.
class Warnings {
 public:
  struct Entry {
    uint64_t count = 0;
    int64_t position = 0;
  };

  void Add(const std::string& message, int64_t position, uint64_t count = 1) {
    Entry& entry = entries_.try_emplace(message, Entry{.position = position}).first->second;
    entry.count += count;
  }

  // Adds warnings about later records, whose positions count from `offset`.
  void Merge(const Warnings& later, int64_t offset) {
    for (const auto& [message, entry] : later.entries_) {
      Add(message, entry.position + offset, entry.count);
    }
  }

  // By message, so that their order doesn't depend on threads.
  const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace sluice
