#include "typing/type_check.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "pipeline/step_names.h"
#include "typing/findings.h"
#include "typing/reader.h"
#include "typing/results.h"
#include "typing/shape.h"
#include "typing/steps.h"

namespace sluice {
namespace typing {
namespace {

class Checker final : public Surroundings {
 public:
  Checker(const v1::Pipeline& pipeline, const Source* source, const RecordTypes& types,
          const Limits& limits)
      : pipeline_(pipeline),
        types_(types),
        findings_(source),
        reader_(limits, shapes_, findings_) {}

  TypeCheck Run() {
    const Records results = Follow(pipeline_.steps(), "", ShapeOf(types_.input));
    if (types_.output != nullptr) {
      const std::string& named = pipeline_.types().output();
      CheckResults(results, *types_.output,
                   named.empty() ? reader_.SiteOf(nullptr) : Site{.where = &named}, reader_);
    }
    return {findings_.problems(), findings_.enums()};
  }

  Shape Table(const std::string& name) override {
    if (const auto known = tables_.find(name); known != tables_.end()) return known->second;
    for (const v1::NamedTable& defined : pipeline_.tables()) {
      if (defined.name() != name) continue;
      const v1::Table& table = defined.table();
      const StepPlace* reading = reader_.SiteOf(nullptr).step;
      const Shape rows = table.from().empty() ? ShapeOf(nullptr) : Table(table.from());
      const Shape* parent = reader_.parent();
      reader_.set_parent(nullptr);
      const Shape derived = Follow(table.steps(), name, rows).shape;
      reader_.set_parent(parent);
      reader_.Enter(*reading);
      return tables_[name] = derived;
    }
    const auto type = types_.tables.find(name);
    return ShapeOf(type == types_.tables.end() ? nullptr : type->second);
  }

  void Output(const std::string& name, const Shape& record) override {
    const auto type = types_.outputs.find(name);
    const Site site = reader_.SiteOf(&name);
    if (type != types_.outputs.end())
      CheckResults({record, site.step->turn}, *type->second, site, reader_);
  }

  Shape Inside(const v1::Step& step, const Shape& element, const Shape& parent) override {
    const auto is_parent = [](const std::string& name) { return name == "parent"; };
    const bool is_param =
        std::ranges::any_of(pipeline_.params(), is_parent, &v1::NamedValue::name) ||
        std::ranges::any_of(pipeline_.required_params(), is_parent);
    const StepPlace& place = *reader_.SiteOf(nullptr).step;
    const Shape* outer = reader_.parent();
    reader_.set_parent(is_param ? nullptr : &parent);
    const Shape results = Follow(StepsInside(step), place.table, element, place.number + ".").shape;
    reader_.set_parent(outer);
    reader_.Enter(place);
    return results;
  }

 private:
  Shape ShapeOf(RecordTypes::Type type) {
    const Shape shape = type == nullptr ? Shape() : shapes_.Of(*type);
    return shape.is(Shape::Kind::kObject) ? shape : Shape::Sure(Shape::Kind::kUnknown);
  }

  Records Follow(const google::protobuf::RepeatedPtrField<v1::Step>& steps,
                 const std::string& table, const Shape& input, const std::string& prefix = "") {
    Records records{input};
    const Shape outer_input = reader_.input();
    reader_.set_input(input);
    size_t count = 0;
    for (const v1::Step& step : steps) {
      const std::string number = absl::StrCat(prefix, ++count);
      StepNames names = NameStep(step, number, table);
      const StepPlace& place =
          places_.emplace_back(StepPlace{std::move(names.label), std::move(names.phrase), &step,
                                         places_.size() + 1, number, table});
      reader_.Enter(place);
      records.shape = ShapeAfter(step, records.shape, reader_, *this);
      records.shape.is_sure = true;
      if (!PassesEveryRecord(step)) records.last_choice = places_.size();
      if (step.has_foreach_js()) reader_.set_input({});
    }
    reader_.set_input(outer_input);
    return records;
  }

  const v1::Pipeline& pipeline_;
  const RecordTypes& types_;
  Shapes shapes_;
  Findings findings_;
  Reader reader_;
  std::deque<StepPlace> places_;
  std::map<std::string, Shape> tables_;
};

}  // namespace
}  // namespace typing

TypeCheck CheckTypes(const v1::Pipeline& pipeline, const Source* source, const RecordTypes& types,
                     const Limits& limits) {
  return typing::Checker(pipeline, source, types, limits).Run();
}

}  // namespace sluice
