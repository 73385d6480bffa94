#include "typing/flow.h"

#include <algorithm>
#include <utility>

namespace sluice::typing {

Shape Flow::Constant(const v1::Value& value) {
  if (value.has_string_value()) return shapes().TextOf({{value.string_value(), SiteOf(&value)}});
  if (value.has_bool_value()) return Shape::Sure(Kind::kBool);
  const bool is_number =
      value.has_int_value() || value.has_double_value() || value.has_decimal_value();
  return is_number ? Shape::Sure(Kind::kNumber) : Shape();
}

void Flow::BecomeObject(std::vector<Member> members) {
  std::vector<std::string>& names = columns_.emplace();
  for (const Member& member : members) names.emplace_back(member.name);
  record_ = shapes().ObjectOf(std::move(members));
}

void Flow::Write(const std::string& path, const Shape& value, bool always) {
  if (path.empty()) return;
  record_ = With(record_, path, value, always);
  const std::optional<std::string> name = RouteOf(path).front();
  if (!name) columns_.reset();
  if (columns_ && std::ranges::count(*columns_, *name) == 0) columns_->push_back(*name);
}

void Flow::Remove(const std::string& path) {
  record_ = Without(record_, path);
  const std::vector<std::optional<std::string>> route = RouteOf(path);
  if (!route.front()) columns_.reset();
  if (columns_ && route.size() == 1) std::erase(*columns_, *route.front());
}

void Flow::Become(const Shape& shape) {
  record_ = shape;
  columns_.reset();
}

void Flow::Edit(const std::string& query) {
  const std::optional<std::string> field = FirstNameOf(query);
  field ? Become(shapes().With(record_, Route(&field, 1), {}, std::nullopt)) : EditAllValues();
}

void Flow::EditAllValues() {
  std::vector<Member> members;
  for (const Member& member : shapes().MembersOf(record_)) members.push_back({member.name});
  Become(shapes().ObjectOf(std::move(members),
                           OthersOf(record_) ? std::optional(Shape()) : std::nullopt));
}

Shape Flow::With(const Shape& whole, const std::string& path, Shape value, bool always) {
  if (path.empty()) return whole;
  const std::vector<std::optional<std::string>> route = RouteOf(path);
  if (!always) {
    const std::optional<Shape> before = shapes().At(whole, route);
    value = before ? shapes().Either(*before, value) : value.Unsure();
  }
  return shapes().With(whole, route, value, SiteOf(&path));
}

}  // namespace sluice::typing
