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
    // What follows the summary in the message. Only this may tell of the records.
    std::string detail;
  };

  void Add(const std::string& summary, int64_t position, uint64_t count = 1,
           const std::string& detail = "") {
    Entry& entry = entries_.try_emplace(summary, Entry{0, position, detail}).first->second;
    entry.count += count;
  }

  // Adds warnings about later records, whose positions count from `offset`.
  void Merge(const Warnings& later, int64_t offset) {
    for (const auto& [summary, entry] : later.entries_) {
      Add(summary, entry.position + offset, entry.count, entry.detail);
    }
  }

  // By summary, so that their order doesn't depend on threads.
  const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace sluice
