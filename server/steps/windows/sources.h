#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/budget.h"

namespace sluice {

// The parts of an input that have a clock each, numbered from 0, and what they have sent since the
// last checkpoint. Only the thread that runs the ordered steps uses it.
class Sources {
 public:
  static constexpr size_t kMost = 10'000;
  static constexpr size_t kLongestName = 256;

  // False if it has that name already.
  bool Add(const std::string& name) {
    if (!numbers_.emplace(name, sources_.size()).second) return false;
    sources_.push_back({name});
    charge_.Reserve(charge_.bytes() + 2 * (name.size() + sizeof(Source)));
    return true;
  }

  bool empty() const { return sources_.empty(); }
  size_t size() const { return sources_.size(); }
  const std::string& name(size_t source) const { return sources_[source].name; }
  std::optional<size_t> Find(absl::string_view name) const {
    const auto found = numbers_.find(name);
    return found == numbers_.end() ? std::nullopt : std::optional(found->second);
  }

  // Says that the next records come from `source`.
  void BeginTurn(size_t source) {
    current_ = source;
    sources_[source].has_sent = true;
    ++turn_;
  }
  // Once the input has ended, records come from none.
  void End() {
    current_.reset();
    ++turn_;
  }
  // Says that a record of this turn was a duplicate or an error. That tells nothing of whether its
  // source has records for later steps.
  void NoteMishap() {
    if (current_) sources_[*current_].had_mishap = true;
  }
  bool had_mishap(size_t source) const { return sources_[source].had_mishap; }
  std::optional<size_t> current() const { return current_; }
  // It changes whenever anything else does.
  uint64_t turn() const { return turn_; }
  bool has_sent(size_t source) const { return sources_[source].has_sent; }

  // A checkpoint first marks those that it calls idle, then tells the steps, and then ends.
  void MarkIdle(size_t source) { sources_[source].is_marked_idle = true; }
  bool is_marked_idle(size_t source) const { return sources_[source].is_marked_idle; }
  void EndCheckpoint() {
    for (Source& source : sources_)
      source.has_sent = source.had_mishap = source.is_marked_idle = false;
    End();
  }

 private:
  struct Source {
    std::string name;
    bool has_sent = false;
    bool had_mishap = false;
    bool is_marked_idle = false;
  };

  std::vector<Source> sources_;
  absl::flat_hash_map<std::string, size_t> numbers_;
  std::optional<size_t> current_;
  uint64_t turn_ = 1;
  Charge charge_;
};

}  // namespace sluice
