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
  // `code` is a part of the pipeline, and counts by its place there.
  void Add(absl::string_view code, const Enumeration& type) {
    types_[{code.data(), code.size()}] = &type;
  }
  // Null for any other expression.
  const Enumeration* Find(absl::string_view code) const {
    const auto found = types_.find({code.data(), code.size()});
    return found == types_.end() ? nullptr : found->second;
  }

 private:
  absl::flat_hash_map<std::pair<const void*, size_t>, const Enumeration*> types_;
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
