#include "typing/steps.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/parser.h"
#include "expr/window_bounds.h"

namespace sluice::typing {
namespace {

using Kind = Shape::Kind;
using Strings = google::protobuf::RepeatedPtrField<std::string>;
using NamedExpressions = google::protobuf::RepeatedPtrField<v1::NamedExpression>;

// How a table's row is added to a record.
struct Pairing {
  const std::string& table;
  const std::string& into;
  v1::OnClash on_clash;
  bool always_has_record = true;
  bool always_has_row = true;
};

class StepWalker {
 public:
  StepWalker(const Shape& record, Reader& reader, Surroundings& surroundings)
      : record_(record), reader_(reader), shapes_(reader.shapes()), surroundings_(surroundings) {}

  Shape After(const v1::Step& step) {
    switch (step.operation_case()) {
      case v1::Step::kNone:
      case v1::Step::kFilterJs:
        return record_;
      case v1::Step::kFilter:
        Read(step.filter().where());
        surroundings_.Output(step.filter().otherwise(), record_);
        return record_;
      case v1::Step::kSort:
        for (const v1::SortKey& key : step.sort().by()) Read(key.key());
        return record_;
      case v1::Step::kLimit:
        for (const std::string& key : step.limit().by()) Read(key);
        return record_;
      case v1::Step::kTally:
        WithTotals(shapes_.ObjectOf({}), step.tally().totals(), {});
        return record_;
      case v1::Step::kDedupe:
        for (const std::string& key : step.dedupe().by()) Read(key);
        Read(step.dedupe().time());
        surroundings_.Output(step.dedupe().late(), record_);
        for (const std::string& value : step.dedupe().changes()) Read(value);
        return WithCount(record_, step.dedupe().count_into());
      case v1::Step::kMap:
        return Map(step.map());
      case v1::Step::kJoin:
        return Join(step.join());
      case v1::Step::kStack:
        return Pair(
            surroundings_.Table(step.stack().table()),
            {step.stack().table(), step.stack().into(), step.stack().on_clash(), false, false});
      case v1::Step::kLookup:
        return Lookup(step.lookup());
      case v1::Step::kGroup:
        return Group(step.group());
      case v1::Step::kAggregate:
        return Aggregate(step.aggregate());
      case v1::Step::kJoinArray:
        return JoinArray(step.join_array());
      case v1::Step::kExplode:
        return Explode(step.explode());
      case v1::Step::kRedirect:
        return Redirect(step.redirect());
      case v1::Step::kReplace:
        return Replace(step.replace());
      case v1::Step::kPivot:
        return Pivot(step.pivot());
      case v1::Step::kEach:
        return Each(step);
      case v1::Step::kSelect:
        return Object(step.select().fields());
      case v1::Step::kValidate:
        for (const auto& condition : step.validate().conditions()) Read(condition.expression());
        return record_;
      case v1::Step::kRoute:
        for (const auto& output : step.route().outputs()) Read(output.expression());
        for (const auto& output : step.route().outputs())
          surroundings_.Output(output.name(), record_);
        return record_;
      case v1::Step::kRewrite:
        return Rewrite(step.rewrite());
      case v1::Step::kAppend:
        return shapes_.Either(record_, surroundings_.Table(step.append().table()));
      case v1::Step::kAnnotate:
        for (const v1::NamedExpression& key : step.annotate().by()) Read(key.expression());
        return WithTotals(record_, step.annotate().set(), {});
      case v1::Step::kDiff:
        return Diff(step.diff());
      case v1::Step::kSpread:
        return Spread(step.spread());
      case v1::Step::kUnpivot:
        return Unpivot(step.unpivot());
      default:
        return {};
    }
  }

 private:
  Shape Read(const std::string& source) { return reader_.Expression(source, record_); }

  Shape Write(const Shape& whole, const std::string& path, const Shape& value) {
    return shapes_.With(whole, reader_.RouteOf(path), value, reader_.SiteOf(&path));
  }

  // For a write that only some records get.
  Shape MaybeWrite(const Shape& whole, const std::string& path, const Shape& value) {
    const std::optional<Shape> before = shapes_.At(whole, reader_.RouteOf(path));
    return Write(whole, path, before ? shapes_.Either(*before, value) : value.Unsure());
  }

  Shape WithCount(const Shape& whole, const std::string& path) {
    return path.empty() ? whole : Write(whole, path, Shape::Sure(Kind::kNumber));
  }

  Shape Constant(const v1::Value& value) {
    switch (value.kind_case()) {
      case v1::Value::kStringValue:
        return shapes_.TextOf({{value.string_value(), reader_.SiteOf(&value)}});
      case v1::Value::kBoolValue:
        return Shape::Sure(Kind::kBool);
      case v1::Value::kIntValue:
      case v1::Value::kDoubleValue:
      case v1::Value::kDecimalValue:
        return Shape::Sure(Kind::kNumber);
      default:
        return {};
    }
  }

  Shape Map(const v1::MapStep& step) {
    for (const v1::NamedValue& constant : step.constants())
      record_ = Write(record_, constant.name(), Constant(constant.value()));
    for (const v1::NamedExpression& set : step.set())
      record_ = Write(record_, set.name(), Read(set.expression()));
    Rename(step.rename());
    if (!step.keep().empty()) {
      Shape kept = shapes_.ObjectOf({});
      for (const std::string& path : step.keep()) kept = Write(kept, path, Read(path));
      record_ = kept;
    }
    for (const std::string& path : step.remove()) {
      if (IsOnlyJsonPath(path)) {
        reader_.Query(path, record_, /*enters_arrays=*/true);
      } else {
        reader_.ThroughArrays(path, record_);
      }
    }
    for (const std::string& path : step.remove())
      record_ =
          IsOnlyJsonPath(path) ? Edited(path) : shapes_.Without(record_, reader_.RouteOf(path));
    return record_;
  }

  // The record once what a JSONPath matches may have become anything, or gone.
  Shape Edited(const std::string& query) {
    const std::optional<std::string> field = reader_.FirstNameOf(query);
    return field ? shapes_.With(record_, Route(&field, 1), {}, std::nullopt) : WithAnyValues();
  }

  Shape Rewrite(const v1::RewriteStep& step) {
    Shape match;
    for (const std::string& path : step.path())
      match = reader_.Query(path, record_, /*enters_arrays=*/true);
    reader_.Lambda(step.with(), step.path_size() == 1 ? match : Shape(), record_);
    for (const std::string& path : step.path()) record_ = Edited(path);
    return record_;
  }

  Shape WithAnyValues() {
    std::vector<Member> members;
    for (const Member& member : shapes_.MembersOf(record_)) members.push_back({member.name});
    return shapes_.ObjectOf(std::move(members),
                            OthersOf(record_) ? std::optional(Shape()) : std::nullopt);
  }

  Shape Each(const v1::Step& step) {
    const v1::EachStep& each = step.each();
    const Shape array = Read(each.array());
    Shape element = array.Element();
    if (!array.is(Kind::kUnknown) &&
        !(array.is(Kind::kArray) && (element.is(Kind::kObject) || element.is(Kind::kUnknown)))) {
      reader_.findings().Refuse(reader_.SiteOf(&each.array()), [&] {
        return absl::StrCat("`array` must be an array of objects, but ",
                            array.is(Kind::kArray) ? "each element of " : "", Code(each.array()),
                            " is ", (array.is(Kind::kArray) ? element : array).Phrase());
      });
      return {};
    }
    element = WithCount(element, each.index());
    const Shape results = shapes_.ArrayOf(surroundings_.Inside(step, element, record_));
    if (each.into().empty()) return Write(record_, each.array(), results.SureOnlyIf(array.is_sure));
    return array.is_sure ? Write(record_, each.into(), results)
                         : MaybeWrite(record_, each.into(), results);
  }

  Shape Object(const google::protobuf::RepeatedPtrField<v1::NamedShape>& fields) {
    std::vector<Member> members;
    for (const v1::NamedShape& field : fields) {
      std::string name = field.name();
      if (name.empty()) name = reader_.RouteOf(field.expression()).front().value_or("");
      members.push_back({shapes_.Keep(std::move(name)), Selected(field), reader_.SiteOf(&field)});
    }
    return shapes_.ObjectOf(std::move(members));
  }

  Shape Selected(const v1::NamedShape& shape) {
    if (!shape.fields().empty()) return Object(shape.fields());
    if (shape.items().empty()) return Read(shape.expression());
    Shape element = Selected(shape.items(0));
    for (int i = 1; i < shape.items_size(); ++i)
      element = shapes_.Either(element, Selected(shape.items(i)));
    return shapes_.ArrayOf(element);
  }

  void Rename(const google::protobuf::RepeatedPtrField<v1::NamedPath>& renames) {
    std::vector<Shape> moved;
    // The top-level fields that move whole, and those from which a part moves.
    std::set<std::optional<std::string>> wholes;
    std::set<std::optional<std::string>> parents;
    for (const v1::NamedPath& rename : renames) {
      moved.push_back(Read(rename.name()));
      const auto route = reader_.RouteOf(rename.name());
      if (route.size() != 2) wholes.insert(route.size() == 1 ? route.front() : std::nullopt);
      if (route.size() > 1) parents.insert(route.front());
    }
    const bool may_overlap =
        renames.size() > 1 && std::ranges::any_of(parents, [&](const auto& name) {
          return wholes.contains(name) || wholes.contains(std::nullopt);
        });
    for (const v1::NamedPath& rename : renames)
      record_ = shapes_.Without(record_, reader_.RouteOf(rename.name()));
    for (int i = 0; i < renames.size(); ++i) {
      const Shape value = may_overlap ? Shape() : moved[i];
      record_ = value.is_sure ? Write(record_, renames[i].to(), value)
                              : MaybeWrite(record_, renames[i].to(), value);
    }
  }

  void Match(const Strings& key, const Strings& table_key, const Shape& row) {
    const Strings& theirs = table_key.empty() ? key : table_key;
    for (int i = 0; i < key.size(); ++i) {
      const Operand mine{Read(key[i]), key[i]};
      reader_.Equate(mine, {reader_.Expression(theirs[i], row), theirs[i]},
                     reader_.SiteOf(&key[i]));
    }
  }

  void MatchTimes(const v1::AsOf& as_of, const Shape& row) {
    Read(as_of.time());
    reader_.Expression(as_of.table_time().empty() ? as_of.time() : as_of.table_time(), row);
  }

  Shape Join(const v1::JoinStep& step) {
    Shape row = surroundings_.Table(step.table());
    Match(step.key(), step.table_key(), row);
    MatchTimes(step.as_of(), row);
    surroundings_.Output(step.unmatched(), record_);
    const v1::JoinKind kind = step.kind();
    if (kind == v1::JOIN_KIND_SEMI || kind == v1::JOIN_KIND_ANTI) return record_;
    if (kind == v1::JOIN_KIND_NEST) return Write(record_, step.into(), shapes_.ArrayOf(row));
    const bool is_full = kind == v1::JOIN_KIND_FULL;
    // A pair lacks the row's key, but a row that a full join gives alone has it.
    for (const std::string& key : step.table_key().empty() ? step.key() : step.table_key()) {
      const auto route = reader_.RouteOf(key);
      if (!step.into().empty() || !route.front()) continue;
      row = route.size() == 1 && !is_full
                ? shapes_.Without(row, route)
                : shapes_.With(row, Route(route).first(1), {}, std::nullopt);
    }
    return Pair(row, {step.table(), step.into(), step.on_clash(), !is_full,
                      !is_full && kind != v1::JOIN_KIND_LEFT});
  }

  Shape Pair(const Shape& row, const Pairing& pairing) {
    std::vector<Member> members;
    for (const Member& mine : shapes_.MembersOf(record_))
      members.push_back({mine.name, mine.shape.SureOnlyIf(pairing.always_has_record), mine.site});
    const std::optional<Shape> my_others = OthersOf(record_);
    if (!pairing.into.empty()) {
      const Shape whole = shapes_.ObjectOf(std::move(members), my_others);
      return pairing.always_has_row ? Write(whole, pairing.into, row)
                                    : MaybeWrite(whole, pairing.into, row);
    }
    const bool row_is_open = OthersOf(row).has_value();
    const auto may_give_way = [&](const Member& mine) {
      return !mine.shape.is_sure || pairing.on_clash == v1::ON_CLASH_TABLE;
    };
    for (Member& mine : members) {
      if (row_is_open && may_give_way(mine)) mine.shape = {};
    }
    for (const Member& theirs : shapes_.MembersOf(row)) {
      const absl::string_view name =
          pairing.on_clash == v1::ON_CLASH_PREFIX
              ? shapes_.Keep(absl::StrCat(pairing.table, "_", theirs.name))
              : theirs.name;
      const Shape value = theirs.shape.SureOnlyIf(pairing.always_has_row);
      const auto mine = std::ranges::find(members, name, &Member::name);
      if (mine == members.end()) {
        members.push_back(
            {name, my_others ? shapes_.Either(value, *my_others) : value,
             theirs.shape.is_sure ? std::optional(reader_.SiteOf(&pairing.table)) : std::nullopt});
      } else if (may_give_way(*mine)) {
        mine->shape = shapes_.Either(mine->shape, value);
      }
    }
    return shapes_.ObjectOf(std::move(members),
                            row_is_open || my_others ? std::optional(Shape()) : std::nullopt);
  }

  Shape Lookup(const v1::LookupStep& step) {
    const Shape row = surroundings_.Table(step.table());
    Match(step.key(), step.table_key(), row);
    MatchTimes(step.as_of(), row);
    Shape value = step.value().empty() ? row : reader_.Expression(step.value(), row);
    if (step.has_fallback()) value = shapes_.Either(value, Constant(step.fallback()));
    return step.on_missing() == v1::ON_MISSING_KEEP ? MaybeWrite(record_, step.into(), value)
                                                    : Write(record_, step.into(), value);
  }

  // The fields that come before the step's keys.
  Shape Bounds(const auto& step) {
    if (!step.has_window()) return shapes_.ObjectOf({});
    Read(step.window().time());
    surroundings_.Output(step.window().late(), record_);
    const Site site = reader_.SiteOf(&step.window());
    const Shape text = Shape::Sure(Kind::kText);
    return shapes_.ObjectOf({{WindowBounds()[0], text, site}, {WindowBounds()[1], text, site}});
  }

  Shape Keys(const NamedExpressions& by, Shape keys) {
    for (const v1::NamedExpression& key : by)
      keys =
          Write(keys, key.name().empty() ? key.expression() : key.name(), Read(key.expression()));
    return keys;
  }

  Shape Group(const v1::GroupStep& step) {
    const Shape keys = Keys(step.by(), Bounds(step));
    const Site site = reader_.SiteOf(&step);
    return WithCount(
        step.method() == v1::GROUP_METHOD_TOP_ONE
            ? record_
            : shapes_.ObjectOf({{"id", keys, site}, {"items", shapes_.ArrayOf(record_), site}}),
        step.count_into());
  }

  TotalScope ScopeOf(const NamedExpressions& by) {
    TotalScope scope;
    for (const v1::NamedExpression& key : by) {
      const auto route = reader_.RouteOf(key.name().empty() ? key.expression() : key.name());
      if (route.front()) scope.AddKey(*route.front());
    }
    return scope;
  }

  Shape WithTotals(Shape result, const NamedExpressions& totals, TotalScope scope) {
    for (const v1::NamedExpression& total : totals) {
      result = Write(result, total.name(),
                     reader_.Total(total.expression(), total.name(), record_, result, scope));
    }
    return result;
  }

  Shape Aggregate(const v1::AggregateStep& step) {
    TotalScope scope = ScopeOf(step.by());
    if (step.has_window()) {
      for (const std::string& bound : WindowBounds()) scope.AddKey(bound);
    }
    return WithTotals(Keys(step.by(), Bounds(step)), step.totals(), scope);
  }

  Shape Diff(const v1::DiffStep& step) {
    const Shape row = surroundings_.Table(step.table());
    Match(step.key(), {}, row);
    const bool has_one_type = row.message != nullptr && row.message == record_.message;
    for (const std::string& path : step.ignore())
      reader_.ThroughArrays(path, has_one_type ? record_ : Shape());
    const Site site = reader_.SiteOf(&step);
    const Shape text = Shape::Sure(Kind::kText);
    return shapes_.ObjectOf({{"change", text, site},
                             {"fields", shapes_.ArrayOf(text).Unsure(), site},
                             {"before", row.Unsure(), site},
                             {"after", record_.Unsure(), site}});
  }

  Shape Spread(const v1::SpreadStep& step) {
    const Shape keys = Keys(step.by(), shapes_.ObjectOf({}));
    Read(step.name());
    TotalScope scope = ScopeOf(step.by());
    if (reader_.HasTotal(step.value(), scope)) {
      reader_.Total(step.value(), "", record_, keys, scope);
    } else {
      Read(step.value());
    }
    const std::span<const Member> members = shapes_.MembersOf(keys);
    return shapes_.ObjectOf({members.begin(), members.end()}, Shape());
  }

  Shape Unpivot(const v1::UnpivotStep& step) {
    Shape rest = step.fields().empty() ? shapes_.ObjectOf({}) : record_;
    for (const std::string& path : step.keep()) rest = Write(rest, path, Read(path));
    std::optional<Shape> value;
    for (const std::string& path : step.fields()) {
      const Shape field = Read(path);
      value = value ? shapes_.Either(*value, field) : field;
      rest = shapes_.Without(rest, reader_.RouteOf(path));
    }
    rest = shapes_.With(rest, reader_.RouteOf(step.name_into().empty() ? "name" : step.name_into()),
                        Shape::Sure(Kind::kText), reader_.SiteOf(&step.name_into()));
    return shapes_.With(rest,
                        reader_.RouteOf(step.value_into().empty() ? "value" : step.value_into()),
                        value.value_or(Shape()).Unsure(), reader_.SiteOf(&step.value_into()));
  }

  Shape JoinArray(const v1::JoinArrayStep& step) {
    const Shape element =
        step.array().empty() && step.across_records() ? record_ : Read(step.array()).Element();
    reader_.Expression(step.value(), element);
    return shapes_.With(step.across_records() ? shapes_.ObjectOf({}) : record_,
                        reader_.RouteOf(step.into().empty() ? "joined_string" : step.into()),
                        Shape::Sure(Kind::kText), reader_.SiteOf(&step.into()));
  }

  Shape Explode(const v1::ExplodeStep& step) {
    const Shape element = Read(step.array()).Element();
    if (step.into().empty() || step.into() == step.array())
      return Write(record_, step.array(), element.SureOnlyIf(!step.keep_empty()));
    const Shape rest = shapes_.Without(record_, reader_.RouteOf(step.array()));
    return step.keep_empty() ? MaybeWrite(rest, step.into(), element)
                             : Write(rest, step.into(), element);
  }

  Shape Redirect(const v1::RedirectStep& step) {
    Shape match = reader_.Query(step.to(), record_);
    if (match.is(Kind::kArray)) match = match.Element();
    if (match.is(Kind::kObject) || match.is(Kind::kUnknown)) return match;
    return shapes_.ObjectOf({{"value", match, reader_.SiteOf(&step.to())}});
  }

  Shape Replace(const v1::ReplaceStep& step) {
    Read(step.mapping());
    for (const std::string& path : step.fields()) Read(path);
    if (step.fields().empty()) return WithAnyValues();
    for (const std::string& path : step.fields())
      record_ = shapes_.With(record_, reader_.RouteOf(path), {}, std::nullopt);
    return record_;
  }

  Shape Pivot(const v1::PivotStep& step) {
    const Shape parent = step.path().empty() ? record_ : reader_.Query(step.path(), record_);
    for (const std::string& path : step.select_paths())
      reader_.Expression(path, parent.is(Kind::kObject) ? parent : Shape());
    return step.target_path().empty() ? Shape() : Write(record_, step.target_path(), {});
  }

  Shape record_;
  Reader& reader_;
  Shapes& shapes_;
  Surroundings& surroundings_;
};

}  // namespace

Shape ShapeAfter(const v1::Step& step, const Shape& record, Reader& reader,
                 Surroundings& surroundings) {
  return StepWalker(record, reader, surroundings).After(step);
}

bool PassesEveryRecord(const v1::Step& step) {
  const v1::JoinKind kind = step.join().kind();
  if (step.has_each()) return std::ranges::all_of(step.each().steps(), PassesEveryRecord);
  return step.has_select() || step.has_rewrite() || step.has_append() || step.has_none() ||
         step.has_map() || step.has_sort() || step.has_tally() || step.has_lookup() ||
         step.has_aggregate() || step.has_annotate() || step.has_stack() || step.has_join_array() ||
         kind == v1::JOIN_KIND_LEFT || kind == v1::JOIN_KIND_FULL || kind == v1::JOIN_KIND_NEST;
}

}  // namespace sluice::typing
