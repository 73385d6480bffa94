#include "typing/reader.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/syntax/parser.h"
#include "record/json/json_text.h"
#include "record/utc_spelling.h"

namespace sluice::typing {
namespace {

std::string AdviseOnTypes(const Shape& a, const Shape& b) {
  const Shape& text = a.is(Kind::kText) ? a : b;
  if (!text.is(Kind::kText) || text.is_enum() || !(a.is(Kind::kNumber) || b.is(Kind::kNumber)))
    return "";
  if (text.message != nullptr) return "; `time(…)` gives a timestamp's seconds";
  return text.literals != nullptr ? "; write a number without quotes"
                                  : "; convert with `number(…)` or `text(…)`";
}

}  // namespace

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

bool AreUnlike(const Shape& a, const Shape& b) {
  // A number that the schema doesn't know stays a number.
  const auto is_enum_and_its_kind = [](const Shape& x, const Shape& y) {
    return x.is_enum() && y.is(Kind::kNumber);
  };
  return a.kind != b.kind && a.is_known() && b.is_known() && !is_enum_and_its_kind(a, b) &&
         !is_enum_and_its_kind(b, a);
}

std::vector<std::optional<std::string>> Reader::RouteOf(const std::string& source) const {
  const Syntax* node = trees_.Find(source);
  if (node == nullptr) return {std::nullopt};
  std::vector<std::optional<std::string>> route;
  for (; node->type == Syntax::Type::kIndex; node = node->parts.data()) {
    const Syntax& key = node->parts[1];
    route.push_back(key.type == Syntax::Type::kText ? std::optional(key.text) : std::nullopt);
  }
  if (node->type == Syntax::Type::kName) {
    route.emplace_back(node->text);
  } else if (node->type != Syntax::Type::kRecord || route.empty()) {
    return {std::nullopt};
  }
  std::ranges::reverse(route);
  return route;
}

Shape Reader::Field(const Shape& value, absl::string_view parent, const std::string& name,
                    const Site& site) {
  if (const std::optional<Shape> field = shapes_.Field(value, name)) return *field;
  findings_.Refuse(site, [&] {
    if (!value.is(Kind::kObject)) {
      std::string message = absl::StrCat(parent.empty() ? "the value" : Code(parent), " is ",
                                         value.Phrase(), ", so it has no field ", Code(name));
      if (value.is(Kind::kArray) && !parent.empty()) {
        absl::StrAppend(
            &message, "; write ",
            Code(name == "length" ? absl::StrCat("length(", parent, ")")
                                  : absl::StrCat("map(", parent, ", x => x.", name, ")")));
      }
      return message;
    }
    std::vector<std::string> names;
    for (const Member& member : shapes_.MembersOf(value)) names.emplace_back(member.name);
    std::string owner = parent.empty() ? "by this step, the record" : Code(parent);
    if (value.message != nullptr) owner = Code(value.message->full_name());
    return absl::StrCat(owner, " has no field ", Code(name), Alternatives(name, names));
  });
  return {};
}

void Reader::CheckName(const Literal& literal, const EnumDescriptor& type) {
  if (type.FindValueByName(literal.text) != nullptr) return;
  findings_.Refuse(literal.site, [&] {
    std::vector<std::string> names;
    names.reserve(type.value_count());
    for (int i = 0; i < type.value_count(); ++i) names.push_back(type.value(i)->name());
    // The usual slip is to leave out the prefix that protobuf's style gives each value.
    const auto prefixed = std::ranges::find_if(names, [&](const std::string& name) {
      return absl::EndsWithIgnoreCase(name, "_" + literal.text);
    });
    return absl::StrCat(Code(QuoteJson(literal.text)), " is no value of ", Code(type.full_name()),
                        prefixed == names.end()
                            ? Alternatives(literal.text, names)
                            : absl::StrCat("; did you mean ", Code(*prefixed), "?"));
  });
}

void Reader::CheckTime(const Operand& a, const Operand& b, bool is_equality) {
  static const LazyRE2 kAsWritten = {R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.(\d{3}){1,3})?Z)"};
  static const LazyRE2 kStart = {R"(\d{4}(-\d\d(-\d\d(T\d\d(:\d\d(:\d\d(\.\d+)?)?)?)?)?)?)"};
  const auto is_time = [](const Shape& shape) {
    return shape.is(Kind::kText) && shape.message != nullptr;
  };
  const Operand& time = is_time(a.shape) ? a : b;
  const std::vector<Literal>* literals = (is_time(a.shape) ? b : a).shape.literals;
  if (!is_time(time.shape) || literals == nullptr || literals->size() != 1) return;
  const std::string& text = literals->front().text;
  std::string storage;
  const bool fits = is_equality
                        ? RE2::FullMatch(text, *kAsWritten) && !text.ends_with("000Z")
                        : RE2::FullMatch(text, *kStart) || !UtcSpelling(text, storage).empty();
  if (fits || text.empty()) return;
  findings_.Refuse(literals->front().site, [&] {
    return absl::StrCat(
        Code(time.code), " is a Timestamp, which ",
        is_equality ? "never equals " : "can't be ordered with ", Code(QuoteJson(text)),
        is_equality
            ? "; it is spelled in UTC, with 0, 3, 6 or 9 digits of a second, so write it so or "
              "compare `time(…)` of both"
            : R"(; write a date such as `"2026-03-01"`, or a time such as `"2026-03-01T12:00:00Z"`)");
  });
}

void Reader::Equate(const Operand& a, const Operand& b, const Site& site) {
  if (AreUnlike(a.shape, b.shape)) {
    return findings_.Refuse(site, [&] {
      return absl::StrCat("this compares unlike types: ", Code(a.code), " is ", a.shape.Phrase(),
                          ", and ", Code(b.code), " is ", b.shape.Phrase(),
                          AdviseOnTypes(a.shape, b.shape));
    });
  }
  CheckTime(a, b, /*is_equality=*/true);
  CheckEnum(a.shape, b.shape);
}

void Reader::Require(bool fits, absl::string_view user, absl::string_view wanted,
                     const Operand& operand, const Site& site) {
  const Shape& shape = operand.shape;
  if (fits || !shape.is_known() || shape.is_enum()) return;
  findings_.Refuse(site, [&] {
    return absl::StrCat(
        Code(user), " needs ", wanted, ", but ", Code(operand.code), " is ", shape.Phrase(),
        absl::StrContains(wanted, "number") || wanted == "text"
            ? AdviseOnTypes(shape, Shape::Sure(shape.is(Kind::kText) ? Kind::kNumber : Kind::kText))
            : "");
  });
}

void Reader::CheckEnum(const Shape& a, const Shape& b) {
  const Shape& value = a.is_enum() ? a : b;
  const std::vector<Literal>* literals = (a.is_enum() ? b : a).literals;
  // Of several, some may be meant to match nothing.
  if (value.is_enum() && literals != nullptr && literals->size() == 1)
    CheckName(literals->front(), *value.enumeration);
}

Shape Reader::Query(const std::string& source, const Shape& record, bool enters_arrays) {
  return Select(*trees_.QueryAt(source), record, record, source, enters_arrays);
}

std::optional<std::string> Reader::FirstNameOf(const std::string& query) const {
  const jsonpath::Query* const parsed = trees_.QueryAt(query);
  if (parsed->segments.empty()) return std::nullopt;
  const jsonpath::Segment& first = parsed->segments.front();
  const bool is_name = !first.descends && first.selectors.size() == 1 &&
                       first.selectors[0].type == jsonpath::Selector::Type::kName;
  return is_name ? std::optional(first.selectors[0].name) : std::nullopt;
}

Shape Reader::Select(const jsonpath::Query& query, const Shape& root, Shape current,
                     const std::string& source, bool enters_arrays) {
  using Type = jsonpath::Selector::Type;
  if (query.from_root) current = root;
  for (const jsonpath::Segment& segment : query.segments) {
    if (segment.descends || segment.selectors.size() != 1) return {};
    const jsonpath::Selector& selector = segment.selectors.front();
    if (selector.type == Type::kName) {
      while (enters_arrays && current.is(Kind::kArray)) current = current.Element();
      const size_t offset = source.find(selector.name);
      current = Field(current, "", selector.name,
                      SiteOf(&source).At(offset == std::string::npos ? 0 : offset));
      continue;
    }
    const bool is_map = current.is(Kind::kObject) && shapes_.MembersOf(current).empty();
    current = is_map ? OthersOf(current).value_or(Shape()) : current.Element();
    if (selector.filter != nullptr) CheckFilter(*selector.filter, root, current, source);
  }
  return current;
}

void Reader::CheckFilter(const jsonpath::Term& term, const Shape& root, const Shape& current,
                         const std::string& source) {
  if (term.type == jsonpath::Term::Type::kQuery) Select(term.query, root, current, source);
  for (const jsonpath::Term& operand : term.operands) CheckFilter(operand, root, current, source);
}

}  // namespace sluice::typing
