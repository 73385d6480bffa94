#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/allocator.h"
#include "record/json/line_pattern.h"
#include "record/json/split_lines.h"

namespace sluice {

// The fastest way to read JSON Lines. It splits some kilobytes at a time into skeletons and values
// (see SplitLines), and checks all the values at once. A line is then valid if its skeleton
// has been met before, and that one's LinePattern says where its fields are.
//
// It stops where lines are wrong, very long or too unlike each other, and leaves those to the
// scanner. Keep one for many texts. Used by one thread at a time.
class LineReader {
 public:
  // Whether it beats the scanner on this processor, for so much text.
  static bool IsWorthUsing(size_t bytes);

  // It interrupts the scanner, which must outlive it.
  explicit LineReader(JsonScanner& scanner) : scanner_(scanner) {}

  // It will take no line that is longer than `most_bytes`.
  void Start(absl::string_view text, size_t most_bytes);

  // Appends up to `most` records, as JsonScanner::Next() gives them, or NextShell() if there are
  // `cells`. They point into this too. False if it will take no more.
  bool Read(const FieldSet& reads, Value* cells, size_t most, Vector<Value>& records, Arena& arena);

  // Where the first line starts that it has not taken.
  size_t offset() const { return offset_; }

 private:
  // For one kind of Read().
  struct Patterns {
    absl::flat_hash_map<absl::string_view, const LinePattern*> by_skeleton;
    // The last that was found for each size, or for its remainder.
    std::array<const LinePattern*, 256> by_size{};
  };

  bool SplitMore();
  const LinePattern* Find(absl::string_view skeleton, const FieldSet& reads, bool gives_shells,
                          Patterns& patterns);

  JsonScanner& scanner_;
  absl::string_view text_;
  size_t offset_ = 0;
  size_t most_bytes_ = 0;
  size_t block_bytes_ = 0;
  SplitLines split_;
  // What is left of those.
  absl::string_view skeleton_;
  const uint16_t* line_ends_ = nullptr;
  LinePattern::Lines lines_{};

  std::map<std::pair<const FieldSet*, bool>, Patterns> patterns_;
  Arena learned_;
  size_t lessons_ = 0;
  size_t lines_read_ = 0;
};

}  // namespace sluice
