#include "engine/known_fields.h"

#include <algorithm>
#include <utility>

#include "expr/compiler.h"
#include "expr/path.h"
#include "expr/window_bounds.h"

namespace sluice {
namespace {

class FieldFollower {
 public:
  FieldFollower(const Plan& plan, const Limits& limits)
      : context_{limits, arena_, plan.params, footprint_} {}

  void Follow(const v1::Step& step) {
    if (step.has_map()) return Follow(step.map());
    if (step.has_aggregate()) return Follow(step.aggregate());
    if (step.has_select()) return Follow(step.select());
    if (step.has_annotate()) return AddEach(step.annotate().set());
    if (step.has_lookup()) return Add(step.lookup().into());
    if (step.has_dedupe()) return Add(step.dedupe().count_into());
    const bool changes_nothing = step.has_filter() || step.has_sort() || step.has_limit() ||
                                 step.has_none() || step.has_tally() || step.has_filter_js() ||
                                 step.has_validate() || step.has_route();
    if (!changes_nothing) names.reset();
  }

  std::optional<std::vector<std::string>> names;

 private:
  void Follow(const v1::MapStep& map) {
    AddEach(map.constants());
    AddEach(map.set());
    if (!map.rename().empty()) Rename(map);
    if (!map.keep().empty()) names.emplace();
    for (const std::string& source : map.keep()) Add(source);
    for (const std::string& source : map.remove()) {
      const absl::StatusOr<Path> path = CompilePath(source, context_);
      if (!path.ok() || !path->is_fixed()) names.reset();
      if (names && path->only_name().is_text()) std::erase(*names, path->only_name().text());
    }
  }

  // A field keeps its place under its new name.
  void Rename(const v1::MapStep& map) {
    if (!names) return;
    const std::vector<std::string> before = *names;
    for (const v1::NamedPath& rename : map.rename()) {
      const std::optional<std::string> from = OnlyName(rename.name());
      const std::optional<std::string> to = OnlyName(rename.to());
      if (!from || !to || std::ranges::count(*names, *to) > 0) return names.reset();
      const size_t place = std::ranges::find(before, *from) - before.begin();
      if (place < before.size()) (*names)[place] = *to;
    }
  }

  void Follow(const v1::AggregateStep& aggregate) {
    names.emplace();
    if (aggregate.has_window()) names->assign(WindowBounds().begin(), WindowBounds().end());
    for (const v1::NamedExpression& key : aggregate.by())
      Add(key.name().empty() ? key.expression() : key.name());
    AddEach(aggregate.totals());
  }

  // Its names are no paths. A field without one is named after what it reads.
  void Follow(const v1::SelectStep& select) {
    std::vector<std::string>& shape = names.emplace();
    for (const v1::NamedShape& field : select.fields())
      shape.push_back(field.name().empty() ? OnlyName(field.expression()).value_or("")
                                           : field.name());
  }

  void AddEach(const auto& named) {
    for (const auto& one : named) Add(one.name());
  }

  std::optional<std::string> OnlyName(const std::string& source) const {
    const absl::StatusOr<Path> path = CompilePath(source, context_);
    if (!path.ok() || !path->only_name().is_text()) return std::nullopt;
    return std::string(path->only_name().text());
  }

  // For a path that is written, if there is one.
  void Add(const std::string& source) {
    if (!names || source.empty()) return;
    const absl::StatusOr<Path> path = CompilePath(source, context_);
    if (!path.ok() || path->is_root() || !path->segments()[0].key.is_text()) return names.reset();
    const absl::string_view name = path->segments()[0].key.text();
    if (std::ranges::count(*names, name) == 0) names->emplace_back(name);
  }

  Arena arena_;
  size_t footprint_ = 0;
  const CompileContext context_;
};

}  // namespace

std::optional<std::vector<std::string>> KnownFields(const Plan& plan, const Limits& limits,
                                                    std::optional<std::vector<std::string>> input) {
  FieldFollower follower(plan, limits);
  follower.names = std::move(input);
  for (const v1::Step& step : plan.pipeline.steps()) follower.Follow(step);
  return std::move(follower.names);
}

}  // namespace sluice
