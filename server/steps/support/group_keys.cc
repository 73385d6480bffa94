#include "steps/support/group_keys.h"

#include <array>
#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice {
namespace {

// The fields that a window's result starts with.
const std::array<std::string, 2>& WindowBounds() {
  static const auto* const kBounds = new std::array<std::string, 2>{"window_start", "window_end"};
  return *kBounds;
}

}  // namespace

GroupKeys::GroupKeys(const NamedExpressions& by, bool written, StepBuilder& builder,
                     bool has_window) {
  if (written && has_window) {
    for (const std::string& bound : WindowBounds()) paths_.push_back(builder.ParsePath(bound));
  }
  for (const v1::NamedExpression& key : by) {
    const Expr& part =
        *parts_.emplace_back(key.name().empty() ? builder.Key(key.expression(), "by")
                                                : builder.Expression(key.expression(), "by"));
    if (!written || part.code().empty()) continue;
    Path path;
    if (!key.name().empty()) {
      path = builder.ParsePath(key.name());
    } else if (part.path() != nullptr && !part.path()->is_root()) {
      path = *part.path();
    } else {
      builder.Refuse(&key.expression(),
                     absl::StrCat("a computed key needs a name, as in ",
                                  Code(absl::StrCat("by: {name: '", part.code(), "'}"))));
    }
    builder.CheckFits(path, paths_, key.name().empty() ? &key.expression() : &key.name());
    paths_.push_back(path);
    has_only_names_ = has_only_names_ && path.only_name().is_text();
  }
}

void FollowKeys(const NamedExpressions& by, const v1::Window* window, Flow& flow) {
  const Shape record = flow.record();
  std::vector<typing::Member> bounds;
  if (window != nullptr) {
    flow.Read(window->time());
    flow.Output(window->late());
    for (const std::string& bound : WindowBounds())
      bounds.push_back({bound, Shape::Sure(Kind::kText), flow.SiteOf(window)});
  }
  flow.BecomeObject(std::move(bounds));
  for (const v1::NamedExpression& key : by) {
    flow.Write(key.name().empty() ? key.expression() : key.name(),
               flow.Expression(key.expression(), record));
  }
}

Value GroupKeys::Build(std::span<const Value> key, Evaluator& evaluator) const {
  if (has_only_names_) {
    FieldList fields;
    for (size_t i = 0; i < paths_.size(); ++i) fields.push_back({paths_[i].only_name(), key[i]});
    const Value object = Value::Object(fields, evaluator.arena());
    const Limits& limits = evaluator.limits();
    if (object.json_size() <= limits.max_record && object.depth() <= limits.max_depth)
      return object;
  }
  Value object = Value::Object({}, evaluator.arena());
  for (size_t i = 0; i < paths_.size() && !object.failed(); ++i)
    object = paths_[i].Write(object, key[i], evaluator);
  return object;
}

}  // namespace sluice
