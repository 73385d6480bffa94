#pragma once

#include <re2/re2.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"

namespace sluice {

// A compiled regular expression. RE2 takes linear time whatever the pattern.
class Regex : public Prepared {
 public:
  explicit Regex(absl::string_view pattern) : re_(Piece(pattern), RE2::Quiet) {}

  static re2::StringPiece Piece(absl::string_view text) { return {text.data(), text.size()}; }

  // Its program, and an allowance for the states that matching adds.
  size_t bytes() const override {
    return 32 * static_cast<size_t>(re_.ok() ? re_.ProgramSize() : 0) + 64 * kKiB;
  }

  // Check its ok().
  const RE2& re() const { return re_; }
  // The same, to match with. Each match locks its RE2, so a thread that matches often gets a copy.
  const RE2& ForThisThread() const;

 private:
  struct alignas(kCacheLine) Copy {
    std::atomic<uint32_t> uses = 0;
    std::atomic<const RE2*> ready = nullptr;
    std::unique_ptr<const RE2> owned;
  };

  RE2 re_;
  mutable std::array<Copy, 8> copies_;
};

}  // namespace sluice
