#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/problem.h"

namespace sluice {

// The text of a file, and the way back to it from what was loaded.
class Source {
 public:
  // Where a message or a string came from.
  struct Origin {
    size_t offset = 0;
    // For a string: the scalar that it is, or is the part of that starts at `skipped`.
    std::shared_ptr<const std::string> scalar;
    size_t skipped = 0;
  };

  // `name` is for messages. A byte order mark is dropped, and every line end becomes a line feed.
  Source(absl::string_view name, absl::string_view text);

  const std::string& text() const { return text_; }

  void Remember(const void* address, Origin origin) { origins_[address] = std::move(origin); }
  // From now on, problems don't show the lines that reach from one offset to the other.
  void HideLines(size_t begin, size_t end) { hidden_ = {begin, end}; }
  // In place of that, they show stars for these.
  void HideOnly(const std::vector<Origin>& scalars);

  // The offset in text() of what is at `address`, and for a string of its byte at `offset`.
  std::optional<size_t> Find(const void* address, size_t offset) const;

  // `message` after the name, line and column of `offset`, and then that line with a caret.
  Problem ProblemAt(size_t offset, absl::string_view message,
                    ProblemKind kind = ProblemKind::kPipeline) const;
  absl::Status FailureAt(size_t offset, absl::string_view message) const {
    return Failure(ProblemAt(offset, message));
  }

 private:
  std::string name_;
  std::string text_;
  std::pair<size_t, size_t> hidden_;
  // Empty unless some of the text is hidden.
  std::string starred_;
  absl::flat_hash_map<const void*, Origin> origins_;
};

}  // namespace sluice
