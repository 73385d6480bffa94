#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "expr/secrets.h"
#include "record/value.h"

namespace sluice {

// The expressions that give an enum by the job's types. One may yet give mere text, as
// `level ?? "INFO"` does, or as any does whose record has come through JSON.
class EnumExpressions {
 public:
  struct Hint {
    const Enumeration* type = nullptr;
    // Text that names none of its values is no error, and stays text.
    bool may_be_other_text = false;
  };

  // `code` is a part of the pipeline, and counts by its place there.
  void Add(absl::string_view code, Hint hint) { hints_[{code.data(), code.size()}] = hint; }
  // It has no type for any other expression.
  Hint Find(absl::string_view code) const {
    const auto found = hints_.find({code.data(), code.size()});
    return found == hints_.end() ? Hint() : found->second;
  }

 private:
  absl::flat_hash_map<std::pair<const void*, size_t>, Hint> hints_;
};

// What a job adds to its pipeline's expressions.
struct Bindings {
  // In the order of their declaration.
  std::vector<Value> params;
  Secrets secrets;
  // Null if there are none.
  std::shared_ptr<const EnumExpressions> enums;
};

}  // namespace sluice
