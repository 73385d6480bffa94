#include "record/json/line_reader.h"

#include <algorithm>
#include <cstring>

#include "base/instruction_set.h"
#include "base/limits.h"

namespace sluice {
namespace {

// Blocks grow from the first size to the second, which fits the nearest cache with its parts. So
// little is split in vain of a text that doesn't suit.
constexpr size_t kFirstSplit = kKiB;
constexpr size_t kUsualSplit = 8 * kKiB;

// Learning a skeleton takes as long as scanning a few lines. Past the first lessons, it learns only
// while most lines need none.
constexpr size_t kFreeLessons = 128;
constexpr size_t kLinesForLesson = 4;
constexpr size_t kMostLearnedBytes = kMiB;

}  // namespace

bool LineReader::IsWorthUsing(size_t bytes) { return bytes >= 2 * kUsualSplit && HasAvx512(); }

void LineReader::Start(absl::string_view text, size_t most_bytes) {
  if (text_.empty() || offset_ < text_.size()) block_bytes_ = kFirstSplit;
  text_ = text;
  offset_ = 0;
  most_bytes_ = std::min(most_bytes, SplitLines::kMostBytes);
  skeleton_ = {};
}

bool LineReader::SplitMore() {
  absl::string_view block = text_.substr(offset_, most_bytes_);
  const size_t end = block.find('\n', block_bytes_);
  block = block.substr(0, (end == absl::string_view::npos ? block.rfind('\n') : end) + 1);
  if (block.empty()) return false;
  block_bytes_ = std::min(2 * block_bytes_, kUsualSplit);
  if (!split_.Split(block)) return false;
  skeleton_ = split_.skeleton();
  line_ends_ = split_.line_ends();
  lines_ = {block.data(), split_.offsets(), split_.backslashes()};
  return true;
}

bool LineReader::Read(const FieldSet& reads, Value* cells, size_t most, Vector<Value>& records,
                      Arena& arena) {
  if (skeleton_.empty() && !SplitMore()) return false;
  const bool gives_shells = cells != nullptr;
  Patterns& patterns = patterns_[{&reads, gives_shells}];
  for (bool is_first = true; most > 0 && !skeleton_.empty(); is_first = false) {
    const absl::string_view own(skeleton_.data(),
                                split_.skeleton().data() + *line_ends_ + 1 - skeleton_.data());
    const LinePattern*& pattern = patterns.by_size[own.size() % patterns.by_size.size()];
    if (pattern == nullptr || pattern->skeleton() != own) {
      pattern = Find(own, reads, gives_shells, patterns);
      if (pattern == nullptr) return false;
    }
    // As a rule all are alike.
    size_t count = is_first ? std::min(most, skeleton_.size() / own.size()) : 1;
    if (count > 1 && std::memcmp(own.data(), own.end(), (count - 1) * own.size()) != 0) count = 1;
    pattern->Decode(count, lines_, cells, records, arena);
    skeleton_.remove_prefix(count * own.size());
    line_ends_ += count;
    most -= count;
    lines_read_ += count;
    offset_ = lines_.text - text_.data() + lines_.offsets[-1] + 1;
  }
  return true;
}

const LinePattern* LineReader::Find(absl::string_view skeleton, const FieldSet& reads,
                                    bool gives_shells, Patterns& patterns) {
  if (const auto known = patterns.by_skeleton.find(skeleton); known != patterns.by_skeleton.end())
    return known->second;
  if (lessons_ >=
          kFreeLessons + (lines_read_ - std::min(lines_read_, lessons_)) / kLinesForLesson ||
      learned_.bytes() > kMostLearnedBytes)
    return nullptr;
  ++lessons_;
  const LinePattern* const pattern =
      LinePattern::Learn(skeleton, reads, gives_shells, scanner_, learned_);
  if (pattern != nullptr) patterns.by_skeleton[pattern->skeleton()] = pattern;
  return pattern;
}

}  // namespace sluice
