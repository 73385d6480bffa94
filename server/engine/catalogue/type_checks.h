#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/catalogue/job_types.h"
#include "engine/plan/type_check.h"
#include "expr/bindings.h"

namespace sluice {

// Checks one plan's pipeline against the types of its jobs, and remembers the last few that fit, so
// that a small call doesn't pay for it. Thread-safe.
class TypeChecks {
 public:
  // `plan` must outlive this. `source` is what it is loaded from, or null.
  TypeChecks(const Plan& plan, std::shared_ptr<const Source> source)
      : plan_(plan), source_(std::move(source)) {}

  // Null unless the pipeline came as text.
  const Source* source() const { return source_.get(); }

  // What can't be right. `encoding` is the job's. If all is well, it sets `enums`.
  std::vector<Problem> Check(const JobTypes& types, v1::Encoding encoding,
                             std::shared_ptr<const EnumExpressions>& enums);

 private:
  struct Fit {
    RecordTypes types;
    // Once a set is gone, other types may come to lie at the addresses of its own.
    std::weak_ptr<const TypeSet> sent;
    std::weak_ptr<const TypeSet> servers;
    std::shared_ptr<const EnumExpressions> enums;
  };

  const Plan& plan_;
  const std::shared_ptr<const Source> source_;
  std::mutex mutex_;
  std::vector<Fit> fits_;
};

}  // namespace sluice
