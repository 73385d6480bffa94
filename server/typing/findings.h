// Where a check is in a pipeline, and what it has found.
#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/problem.h"
#include "pipeline/source.h"

namespace google::protobuf {
class EnumDescriptor;
}

namespace sluice::typing {

// The step that is being checked.
struct StepPlace {
  absl::string_view label;   // "2:map"
  absl::string_view phrase;  // "step 2 (map)"
  const void* message = nullptr;
  // It grows with each step that is checked, in any table.
  size_t turn = 0;
};

// A place in the pipeline.
struct Site {
  const StepPlace* step = nullptr;  // May be null.
  // A message or a string of the pipeline, and a byte of that string.
  const void* where = nullptr;
  size_t offset = 0;

  Site At(size_t other_offset) const { return {step, where, other_offset}; }
};

// A part of a pipeline that is an expression for an enum.
struct EnumCode {
  absl::string_view code;
  const google::protobuf::EnumDescriptor* type;
  // It names a field that is an enum in the input, but that steps may have set to other text.
  bool may_be_other_text = false;
};
using EnumCodes = std::vector<EnumCode>;

class Findings {
 public:
  // `source` is what the pipeline was loaded from, or null.
  explicit Findings(const Source* source) : source_(source) {}

  // Calls `word` for the message, unless there are problems enough.
  template <typename Word>
  void Refuse(const Site& site, Word word) {
    if (++refusals_ <= kMaxProblems) Add(site, word());
  }

  const std::vector<Problem>& problems() const { return problems_; }
  EnumCodes& enums() { return enums_; }

 private:
  static constexpr size_t kMaxProblems = 20;

  void Add(const Site& site, const std::string& message);

  const Source* source_;
  size_t refusals_ = 0;
  std::vector<Problem> problems_;
  EnumCodes enums_;
};

}  // namespace sluice::typing
