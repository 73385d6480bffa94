#include <deque>
#include <iostream>
#include <mutex>
#include <string>
#include <unordered_set>

#include "absl/strings/str_cat.h"
#include "connection.h"

namespace sluice::client {
namespace {

// The lines that were logged. Thread-safe.
class LoggedLines {
 public:
  // Returns whether the line is new.
  bool Add(const std::string& line) {
    const size_t hash = std::hash<std::string>()(line);
    const std::scoped_lock lock(mutex_);
    if (!hashes_.insert(hash).second) return false;
    oldest_first_.push_back(hash);
    if (oldest_first_.size() > kRemembered) {
      hashes_.erase(oldest_first_.front());
      oldest_first_.pop_front();
    }
    return true;
  }

 private:
  // Past this many the oldest is forgotten, and may be logged again.
  static constexpr size_t kRemembered = 1000;

  std::mutex mutex_;
  std::unordered_set<size_t> hashes_;
  std::deque<size_t> oldest_first_;
};

}  // namespace

void LogToClog(absl::string_view line) {
  std::clog << absl::StrCat("sluice: warning: ", line, "\n") << std::flush;
}

void LogWarnings(const v1::Report& report, const WarningLog& log) {
  if (!log) return;
  // Never destroyed, since a stream's thread may outlive main().
  static auto* const logged = new LoggedLines;
  for (const v1::Warning& warning : report.warnings()) {
    const std::string line = warning.step().empty()
                                 ? warning.summary()
                                 : absl::StrCat("step ", warning.step(), ": ", warning.summary());
    if (logged->Add(line)) log(line);
  }
}

}  // namespace sluice::client
