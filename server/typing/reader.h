// Follows expressions, paths and queries over shapes, and refuses those that can't be right.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/jsonpath/json_path_syntax.h"
#include "expr/syntax/trees.h"
#include "typing/findings.h"
#include "typing/shape.h"

namespace sluice::typing {

// One side of a comparison.
struct Operand {
  Shape shape;
  absl::string_view code;
};

// Each `source` is a string of the pipeline, which has compiled.
class Reader {
 public:
  // `source` is what the pipeline was loaded from, or null.
  Reader(const Trees& trees, const Source* source) : trees_(trees), findings_(source) {}

  // What is read from now on belongs to `step`.
  void Enter(const StepPlace& step) { step_ = &step; }
  Site SiteOf(const void* where) const { return {step_, where}; }

  // What `$parent` is from now on. Null outside an `each`, or if a parameter has that name.
  const Shape* parent() const { return parent_; }
  void set_parent(const Shape* parent) { parent_ = parent; }

  // The records as they came to the steps at hand, or unknown if a script has made them since.
  const Shape& input() const { return input_; }
  void set_input(const Shape& input) { input_ = input; }

  // What the expression gives for `record`. Its totals, if any, run over records like `group`.
  Shape Expression(const std::string& source, const Shape& record, const Shape* group = nullptr);
  // The same for a lambda, which is given `argument`.
  Shape Lambda(const std::string& source, const Shape& argument, const Shape& record);
  bool IsQuery(const std::string& source) const { return trees_.QueryAt(source) != nullptr; }
  // Refuses a path or a JSONPath that leads nowhere, if a name may go on in an array's elements.
  Shape ThroughArrays(const std::string& source, const Shape& record);
  // What a JSONPath matches. If it `enters_arrays`, a name that meets one goes on in each element.
  Shape Query(const std::string& source, const Shape& record, bool enters_arrays = false);
  // The field of the record in which all its matches lie, if there is one.
  std::optional<std::string> FirstNameOf(const std::string& query) const;
  // The way that a path takes. It is one computed key if `source` is no path.
  std::vector<std::optional<std::string>> RouteOf(const std::string& source) const;

  // The field `name` of `value`, whose code is `parent`, or "" for the record.
  Shape Field(const Shape& value, absl::string_view parent, const std::string& name,
              const Site& site);
  // Refuses sides that are never equal.
  void Equate(const Operand& a, const Operand& b, const Site& site);
  // Unless it `fits`, refuses an operand of the code `user` whose kind is known.
  void Require(bool fits, absl::string_view user, absl::string_view wanted, const Operand& operand,
               const Site& site);
  // Refuses a text that is no value of the enum.
  void CheckName(const Literal& literal, const EnumDescriptor& type);
  // The same for the sides of a comparison, if one is an enum and the other a constant.
  void CheckEnum(const Shape& a, const Shape& b);
  // If one is a Timestamp and the other a constant, that must compare as the time that it means.
  void CheckTime(const Operand& a, const Operand& b, bool is_equality);

  const Trees& trees() const { return trees_; }
  Shapes& shapes() { return shapes_; }
  Findings& findings() { return findings_; }

 private:
  Shape Select(const jsonpath::Query& query, const Shape& root, Shape current,
               const std::string& source, bool enters_arrays = false);
  void CheckFilter(const jsonpath::Term& term, const Shape& root, const Shape& current,
                   const std::string& source);

  const Trees& trees_;
  Shapes shapes_;
  Findings findings_;
  const StepPlace* step_ = nullptr;
  const Shape* parent_ = nullptr;
  Shape input_;
};

// Whether no value of one is of the same type as a value of the other.
bool AreUnlike(const Shape& a, const Shape& b);

}  // namespace sluice::typing
