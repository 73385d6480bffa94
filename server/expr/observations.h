#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace sluice {

// Something that is fine for some records but suspect if it holds for all, such as a field being
// missing. A plan lists its probes, and the report warns of those that never saw the usual.
struct Probe {
  // The warning is `before`, the number of `noun`s seen, `after`, and the observation's hint.
  std::string before;
  std::string noun;  // If it is empty, the number is left out.
  std::string after;
  // The pipeline allows for it, so it is suspect only with a hint.
  bool needs_hint = false;
  // The pipeline alone is cause enough, and `before` is the whole warning.
  bool always = false;
};

// What a plan's probes saw.
class Observations {
 public:
  struct Entry {
    bool saw_usual = false;
    uint64_t count = 0;
    // Of the first.
    int64_t position = 0;
    std::string hint;
  };

  // While it lives, nothing is counted. For evaluating an expression on a record a second time.
  class Pause {
   public:
    explicit Pause(Observations& observations)
        : paused_(observations.paused_), before_(std::exchange(paused_, true)) {}
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() { paused_ = before_; }

   private:
    bool& paused_;
    bool before_;
  };

  Observations() = default;
  explicit Observations(size_t probes) : entries_(probes) {}

  void SawUsual(size_t probe) { entries_[probe].saw_usual = true; }

  bool saw_usual(size_t probe) const { return entries_[probe].saw_usual; }

  // `make_hint` runs at most once.
  template <typename MakeHint>
  void SawSuspect(size_t probe, int64_t position, MakeHint make_hint) {
    Entry& entry = entries_[probe];
    if (entry.saw_usual || paused_ || entry.count++ > 0) return;
    entry.position = position;
    entry.hint = make_hint();
  }

  // Adds what was seen in later records, whose positions count from `offset`.
  void Merge(const Observations& later, int64_t offset) {
    for (size_t probe = 0; probe < later.entries_.size(); ++probe) {
      Entry& entry = entries_[probe];
      const Entry& other = later.entries_[probe];
      if (entry.count == 0) {
        entry.position = other.position + offset;
        entry.hint = other.hint;
      }
      entry.count += other.count;
      entry.saw_usual = entry.saw_usual || other.saw_usual;
    }
  }

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  bool paused_ = false;
};

}  // namespace sluice
