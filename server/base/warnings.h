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
    // Of two entries, the one with the lower morsel is the first, or else the one added first.
    uint64_t morsel = 0;
  };

  void Add(const std::string& summary, const Entry& more) {
    Entry& entry = entries_[summary];
    const uint64_t count = entry.count + more.count;
    if (entry.count == 0 || more.morsel < entry.morsel) entry = more;
    entry.count = count;
  }

  void Merge(const Warnings& other) {
    for (const auto& [summary, entry] : other.entries_) Add(summary, entry);
  }

  // By summary, so that their order doesn't depend on threads.
  const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string, Entry> entries_;
};

}  // namespace sluice
