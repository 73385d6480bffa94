#include "expr/regex/regex.h"

namespace sluice {

const RE2& Regex::ForThisThread() const {
  constexpr uint32_t kOften = 4096;
  constexpr int kLargestCopied = 500;
  static std::atomic<size_t> threads = 0;
  thread_local const size_t kThread = threads++;
  Copy& copy = copies_[kThread % copies_.size()];
  if (const RE2* ready = copy.ready.load(std::memory_order_acquire)) return *ready;
  if (copy.uses++ != kOften) return re_;
  if (re_.ProgramSize() <= kLargestCopied) {
    RE2::Options options = re_.options();
    options.set_max_mem(kMiB);
    copy.owned = std::make_unique<const RE2>(re_.pattern(), options);
  }
  const bool is_copied = copy.owned != nullptr && copy.owned->ok();
  copy.ready.store(is_copied ? copy.owned.get() : &re_, std::memory_order_release);
  return re_;
}

}  // namespace sluice
