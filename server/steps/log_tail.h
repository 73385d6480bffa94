#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <utility>

namespace sluice {

// The last lines that the scripts of a data set logged, kept in case it fails. Thread-safe.
class LogTail {
 public:
  struct Line {
    std::string step;
    int64_t position;
    std::string text;
  };

  void Add(Line line) {
    const std::lock_guard lock(mutex_);
    if (lines_.size() == kMaxLines) lines_.pop_front();
    lines_.push_back(std::move(line));
  }

  // Oldest first.
  std::deque<Line> Take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(lines_, {});
  }

 private:
  static constexpr size_t kMaxLines = 50;

  std::mutex mutex_;
  std::deque<Line> lines_;
};

}  // namespace sluice
