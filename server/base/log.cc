#include "base/log.h"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/wording.h"

namespace sluice {
namespace {

std::atomic<uint64_t> dropped_lines = 0;

std::string FormatLine(absl::string_view level, absl::string_view message,
                       const LogFields& fields) {
  std::string line =
      absl::FormatTime(R"({"time":"%Y-%m-%dT%H:%M:%E3SZ")", absl::Now(), absl::UTCTimeZone());
  const auto add = [&](absl::string_view name, absl::string_view text) {
    if (text.empty()) return;
    absl::StrAppend(
        &line, ",\"", name, "\":\"",
        absl::StrReplaceAll(Printable(Shorten(text, 1000)), {{"\\", "\\\\"}, {"\"", "\\\""}}),
        "\"");
  };
  add("level", level);
  add("message", message);
  for (const auto& [name, text] : fields) add(name, text);
  return line + "}\n";
}

// The only thread that waits for standard error.
class Writer {
 public:
  // It is never destroyed, since its thread may be stuck in a write when the process exits.
  static Writer& Get() {
    static auto* const writer = new Writer;
    return *writer;
  }

  void Add(std::string line) {
    constexpr size_t kMostWaiting = 256 * kKiB;
    const std::lock_guard lock(mutex_);
    if (bytes_ + line.size() > kMostWaiting) {
      ++dropped_lines;
      return;
    }
    bytes_ += line.size();
    lines_.push_back(std::move(line));
    changed_.notify_all();
  }

  void Flush() {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::milliseconds(500), [this] { return bytes_ == 0; });
  }

 private:
  Writer() {
    std::thread([this] { WriteForever(); }).detach();
  }

  [[noreturn]] void WriteForever() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return !lines_.empty(); });
      const std::string line = std::move(lines_.front());
      lines_.pop_front();
      lock.unlock();
      const bool is_written = Write(line);
      if (!is_written) ++dropped_lines;
      lock.lock();
      if (is_written && lines_.empty()) {
        lock.unlock();
        ReportDrops();
        lock.lock();
      }
      bytes_ -= line.size();
      changed_.notify_all();
    }
  }

  void ReportDrops() {
    const uint64_t dropped = dropped_lines;
    if (dropped > reported_ &&
        Write(FormatLine("warning", "lines were dropped, because standard error didn't take them",
                         {{"lines", absl::StrCat(dropped - reported_)}}))) {
      reported_ = dropped;
    }
  }

  bool Write(const std::string& line) {
    const std::string text = is_mid_line_ ? "\n" + line : line;
    for (absl::string_view rest = text; !rest.empty();) {
      if (const ssize_t written = write(STDERR_FILENO, rest.data(), rest.size()); written > 0) {
        is_mid_line_ = rest[written - 1] != '\n';
        rest.remove_prefix(written);
      } else if (written < 0 && (errno == EAGAIN || errno == EINTR)) {
        pollfd watched{.fd = STDERR_FILENO, .events = POLLOUT};
        poll(&watched, 1, -1);
      } else {
        return false;
      }
    }
    return true;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> lines_;
  // Of those, and of the one that is being written.
  size_t bytes_ = 0;
  // Only the thread uses these.
  uint64_t reported_ = 0;
  bool is_mid_line_ = false;
};

}  // namespace

void Log(absl::string_view level, absl::string_view message, const LogFields& fields) {
  Writer::Get().Add(FormatLine(level, message, fields));
}

void FlushLog() { Writer::Get().Flush(); }

uint64_t DroppedLogLines() { return dropped_lines; }

}  // namespace sluice
