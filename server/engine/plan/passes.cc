#include "engine/plan/optimizer.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/wording.h"
#include "expr/path.h"

namespace sluice {
namespace {

constexpr size_t kMostListed = 12;

std::string List(std::span<const std::string> codes) {
  const auto quote = [](std::string* list, const std::string& code) { *list += Code(code); };
  std::string list = absl::StrJoin(codes.first(std::min(codes.size(), kMostListed)), ", ", quote);
  if (codes.size() > kMostListed)
    absl::StrAppend(&list, " and ", codes.size() - kMostListed, " more");
  return list;
}

// Appends the paths at which `fields` ends.
void AddPaths(const FieldSet& fields, const std::string& path, std::vector<std::string>& paths) {
  if (fields.is_whole() || fields.names().empty()) return paths.push_back(path);
  for (const std::string& name : fields.names())
    AddPaths(fields.Find(name), SpellField(path, name), paths);
}

std::string DescribeReads(const FieldSet& reads) {
  if (reads.is_whole()) return "decodes whole records";
  if (reads.names().empty()) return "decodes no field";
  std::vector<std::string> paths;
  AddPaths(reads, "", paths);
  return "decodes only " + List(paths);
}

}  // namespace

std::vector<std::string> DescribePasses(std::span<const PlannedStep> steps, size_t index) {
  const PlannedStep& step = steps[index];
  const StepTraits& traits = step.traits;
  std::vector<std::string> passes;
  // Records are decoded from the input, and from where a step has stored them.
  if (index == 0 || (steps[index - 1].traits.gathers && !steps[index - 1].traits.makes_new_records))
    passes.push_back(DescribeReads(step.reads));
  if (!traits.folded.empty()) {
    const std::vector<std::string> codes(traits.folded.begin(), traits.folded.end());
    passes.push_back(absl::StrCat("computes ", List(codes), " once"));
  }
  if (step.prefetches) passes.emplace_back("prefetches its keys");
  if (step.results_wanted != UINT64_MAX)
    passes.push_back("keeps only its first " + Counted(step.results_wanted, "result"));

  bool follows_ordered = false;
  for (size_t i = index; i > 0 && !steps[i - 1].traits.gathers; --i)
    follows_ordered = follows_ordered || steps[i - 1].traits.is_ordered;
  if (traits.is_ordered || follows_ordered) passes.emplace_back("runs in order, on one thread");
  if (traits.has_script && traits.scope == StepTraits::Scope::kCounted)
    passes.emplace_back("may use several script workers");
  if (traits.gathers) passes.emplace_back("ends a stage");
  return passes;
}

}  // namespace sluice
