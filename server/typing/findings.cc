#include "typing/findings.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sluice::typing {

void Findings::Add(const Site& site, const std::string& message) {
  Problem problem{ProblemKind::kPipeline,
                  site.step == nullptr ? message : absl::StrCat(site.step->phrase, ": ", message)};
  if (source_ != nullptr) {
    std::optional<size_t> offset = source_->Find(site.where, site.offset);
    if (!offset && site.step != nullptr) offset = source_->Find(site.step->message, 0);
    problem = source_->ProblemAt(offset.value_or(0), problem.message);
  }
  if (site.step != nullptr) problem.step = std::string(site.step->label);
  if (std::ranges::count(problems_, problem.message, &Problem::message) == 0)
    problems_.push_back(std::move(problem));
}

}  // namespace sluice::typing
