#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "base/allocator.h"

namespace sluice {

// Some lines of JSON, taken apart into what lines have in common and what differs.
//
// Their *skeleton* is their text with a zero for each number, `true`, `false` and `null`, and for
// each string that follows a colon or is among an array's first scalars. If those are valid, then a
// line is JSON if and only if its skeleton is.
class SplitLines {
 public:
  static constexpr size_t kMostBytes = 32768;

  // `lines` ends with a line feed. False if one of those values is wrong. It needs AVX-512: with
  // narrower vectors it would take longer than JsonScanner does.
  bool Split(absl::string_view lines);

  // These last until the next call.
  absl::string_view skeleton() const { return skeleton_; }
  // Where the skeleton's line feeds are.
  const uint16_t* line_ends() const { return line_ends_; }
  // Where each value that became a zero starts in the text, and where each line feed is.
  const uint16_t* offsets() const { return offsets_; }
  // A bit for each byte of the text, or null if it has none.
  const uint64_t* backslashes() const { return backslashes_; }

 private:
  Block room_;
  absl::string_view skeleton_;
  uint16_t* line_ends_ = nullptr;
  uint16_t* offsets_ = nullptr;
  const uint64_t* backslashes_ = nullptr;
};

}  // namespace sluice
