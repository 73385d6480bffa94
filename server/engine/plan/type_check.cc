#include "engine/plan/type_check.h"

#include <algorithm>
#include <deque>
#include <span>
#include <utility>

namespace sluice {
namespace {

using typing::Site;
using typing::StepPlace;

class PlanFlow final : public Flow {
 public:
  PlanFlow(const Plan& plan, const Source* source, const RecordTypes& types)
      : Flow(plan.trees, source), plan_(plan), types_(types) {}

  // Returns the turn of the last step that chose among the records.
  size_t FollowMain(Columns names) {
    Become(ShapeOf(types_.input));
    columns() = std::move(names);
    return Follow(plan_.steps);
  }

  Shape Table(const std::string& name) override {
    if (const auto known = tables_.find(name); known != tables_.end()) return known->second;
    const auto table = std::ranges::find(plan_.tables, name, &PlannedTable::name);
    if (table != plan_.tables.end()) {
      const Shape rows = table->from.empty() ? ShapeOf(nullptr) : Table(table->from);
      return tables_[name] = FollowAside(table->steps, rows, /*new_parent=*/nullptr);
    }
    const auto type = types_.tables.find(name);
    return ShapeOf(type == types_.tables.end() ? nullptr : type->second);
  }

  void Output(const std::string& name) override {
    const auto type = types_.outputs.find(name);
    const Site site = SiteOf(&name);
    if (type != types_.outputs.end()) CheckResults(*type->second, site, site.step->turn);
  }

  Shape Inside(const Shape& element) override {
    const Shape enclosing = record();
    const bool is_param = std::ranges::count(plan_.params, "parent") > 0;
    return FollowAside(step_->inner, element, is_param ? nullptr : &enclosing);
  }

 private:
  Shape ShapeOf(RecordTypes::Type type) {
    const Shape shape = type == nullptr ? Shape() : shapes().Of(*type);
    return shape.is(Kind::kObject) ? shape : Shape{.is_sure = true};
  }

  // In the middle of a step, which then goes on where it was.
  Shape FollowAside(std::span<const PlannedStep> steps, const Shape& rows,
                    const Shape* new_parent) {
    const StepPlace& place = *SiteOf(nullptr).step;
    const Shape* const old_parent = parent();
    const Shape old_input = input();
    const Shape old_record = record();
    Columns old_columns = std::move(columns());
    set_parent(new_parent);
    Become(rows);
    Follow(steps);
    const Shape results = record();
    Become(old_record);
    columns() = std::move(old_columns);
    set_input(old_input);
    set_parent(old_parent);
    Enter(place);
    return results;
  }

  size_t Follow(std::span<const PlannedStep> steps) {
    size_t last_choice = 0;
    set_input(record());
    for (const PlannedStep& step : steps) {
      const StepTraits& traits = step.traits;
      step_ = &step;
      Enter(places_.emplace_back(
          StepPlace{step.label, step.phrase, step.message, places_.size() + 1}));
      traits.effect(*this);
      EndStep();
      if (!traits.keeps_every_record) last_choice = places_.size();
      if (traits.has_script && traits.writes.is_whole()) set_input({});
    }
    return last_choice;
  }

  const Plan& plan_;
  const RecordTypes& types_;
  const PlannedStep* step_ = nullptr;
  std::deque<StepPlace> places_;
  std::map<std::string, Shape> tables_;
};

}  // namespace

TypeCheck CheckTypes(const Plan& plan, const Source* source, const RecordTypes& types) {
  PlanFlow flow(plan, source, types);
  const size_t last_choice = flow.FollowMain(std::nullopt);
  if (types.output != nullptr) {
    const std::string& named = plan.pipeline.types().output();
    flow.CheckResults(*types.output, named.empty() ? flow.SiteOf(nullptr) : Site{.where = &named},
                      last_choice);
  }
  return {flow.findings().problems(), flow.findings().enums()};
}

Flow::Columns KnownColumns(const Plan& plan, Flow::Columns input) {
  const RecordTypes none;
  PlanFlow flow(plan, nullptr, none);
  flow.FollowMain(std::move(input));
  return std::move(flow.columns());
}

}  // namespace sluice
