#include "pipeline/names.h"

#include <array>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/wording.h"
#include "sluice/v1/steps.pb.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// What other tools call our steps, as Plain() spells it, and the form that works.
constexpr auto kForeignSteps = std::to_array<std::pair<absl::string_view, absl::string_view>>({
    {"innerjoinaonb", "join: {table: b, key: id, table_key: user_id}"},
    {"replaceinelementsabyb", "replace: {mapping: labels, fields: status}"},
    {"groupby", "aggregate: {by: city, totals: {orders: count()}}"},
    {"groupby", "group: {by: city, count_into: count}"},
    {"filterby", "filter: total > 100"},
    {"where", "filter: total > 100"},
    {"joinarraytostring", "join_array: {value: name, separator: \", \"}"},
    {"stackabprops", "stack: b"},
    {"redirectto", "redirect: order.customer"},
    {"filterbyjs", "filter_js: item => item.total > 100"},
    {"map@1", "pivot: {path: data, select_paths: [a, b]}"},
    {"orderby", "sort: total"},
    {"project", "select: {ref: id, city: address.city}"},
    {"foreach", "each: {array: lines, steps: [filter: qty > 0]}"},
    {"switch", "route: {refunds: total < 0}"},
    {"assert", "validate: {qty is positive: qty > 0}"},
    {"union", "append: archive"},
    {"remove", "map: {remove: $..password}"},
    {"mask", R"(rewrite: {path: $..card, with: 'c => "***"'})"},
    {"redact", "map: {remove: $..password}"},
    {"set", "map: {set: {net: price * qty}}"},
    {"distinct", "dedupe: email"},
    {"unique", "dedupe: email"},
    {"unwind", "explode: lines"},
    {"melt", "unpivot: {keep: id}"},
    {"crosstab", "spread: {by: shop, name: month, value: sum(total)}"},
    {"compare", "diff: {table: yesterday, key: id}"},
    {"total", "aggregate: {totals: {spent: sum(total)}}"},
    {"sum", "aggregate: {totals: {spent: sum(total)}}"},
});

// A field that people bring from SQL or from another step, and what to write for it.
struct ForeignField {
  absl::string_view message;
  // As Plain() spells it.
  absl::string_view name;
  absl::string_view advice;
};

constexpr absl::string_view kUseSpread =
    "for a cross-tab, write `spread: {by: shop, name: month, value: sum(total)}`";
constexpr auto kForeignFields = std::to_array<ForeignField>({
    {"AnnotateStep", "partitionby", "write `by`"},
    {"AnnotateStep", "groupby", "write `by`"},
    {"AnnotateStep", "orderby", "records are taken as they come, so put a `sort` before this step"},
    {"AnnotateStep", "totals", "write `set`"},
    {"AnnotateStep", "window", "for a moving total, write `over: so_far, last: 7`"},
    {"AnnotateStep", "rows", "for a moving total, write `over: so_far, last: 7`"},
    {"DiffStep", "tablekey",
     "both sides use `key`, so first rename the input's fields to the table's, with `map`"},
    {"SpreadStep", "rows", "write `by`"},
    {"SpreadStep", "index", "write `by`"},
    {"SpreadStep", "columns", "write `name`"},
    {"PivotStep", "by", kUseSpread},
    {"PivotStep", "on", kUseSpread},
    {"PivotStep", "index", kUseSpread},
    {"PivotStep", "columns", kUseSpread},
    {"PivotStep", "name", kUseSpread},
    {"PivotStep", "value", kUseSpread},
});

// For the steps whose names mean something else in SQL, in pandas or in everyday speech.
constexpr auto kOtherMeanings = std::to_array<std::pair<absl::string_view, absl::string_view>>({
    {"PivotStep", kUseSpread},
    {"StackStep",
     "to turn columns into rows, write `unpivot: {keep: id}`, and to add a table's rows at the "
     "end, `append: archive`"},
    {"RedirectStep", "to send records to another output, write `route: {refunds: total < 0}`"},
});

std::string Plain(absl::string_view name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(name), {{"_", ""}, {"-", ""}});
}

// Whether `name` is a field of `field`'s message.
bool Holds(const pb::FieldDescriptor* field, absl::string_view name) {
  return field != nullptr && field->message_type() != nullptr &&
         FindField(*field->message_type(), name) != nullptr;
}

}  // namespace

const pb::FieldDescriptor* FindField(const pb::Descriptor& type, absl::string_view name) {
  const pb::FieldDescriptor* field = type.FindFieldByName(std::string(name));
  if (field == nullptr) field = type.FindFieldByCamelcaseName(std::string(name));
  for (int i = 0; field == nullptr && !name.empty() && i < type.field_count(); ++i) {
    if (AliasOf(*type.field(i)) == name) field = type.field(i);
  }
  return field;
}

const pb::EnumValueDescriptor* FindEnumValue(const pb::EnumDescriptor& type,
                                             absl::string_view name) {
  if (int number = 0; absl::SimpleAtoi(name, &number)) return type.FindValueByNumber(number);
  const std::string wanted = Plain(name);
  for (int i = 0; i < type.value_count(); ++i) {
    const pb::EnumValueDescriptor& value = *type.value(i);
    if (Plain(value.name()) == wanted || Plain(ShortName(value)) == wanted) return &value;
  }
  return nullptr;
}

std::string ShortName(const pb::EnumValueDescriptor& value) {
  const size_t prefix = value.type()->value(0)->name().rfind('_') + 1;
  return absl::AsciiStrToLower(value.name().substr(prefix));
}

bool IsNamed(const pb::Descriptor& type) { return absl::StartsWith(type.name(), "Named"); }

bool TakesOwnNames(const pb::Descriptor& type) {
  return type.name() == "SelectStep" || type.name() == "ValidateStep" || type.name() == "RouteStep";
}

absl::string_view AliasOf(const pb::FieldDescriptor& field) {
  return field.full_name() == "sluice.v1.SortKey.key" ? "by" : "";
}

bool TakesListAsArray(const pb::FieldDescriptor& field) {
  return field.full_name() == "sluice.v1.DedupeStep.time";
}

std::string ExplainUnknownField(const pb::Descriptor& type, absl::string_view name,
                                const Yaml* mapping) {
  const bool is_step = &type == v1::Step::descriptor();
  const std::string unknown = absl::StrCat("unknown ", is_step ? "step " : "field ", Code(name));
  if (absl::StrContains(name, "\u00A0"))
    return unknown + "; it has a no-break space, where YAML needs an ordinary one";
  for (const auto& [sibling, value] :
       mapping == nullptr ? decltype(mapping->entries)() : mapping->entries) {
    if (Holds(FindField(type, sibling->text), name)) {
      return absl::StrCat(Code(name), " belongs inside ", Code(sibling->text),
                          "; indent it further");
    }
  }
  std::string forms;
  for (const auto& [foreign, form] : kForeignSteps) {
    if (is_step && Plain(name) == foreign)
      absl::StrAppend(&forms, forms.empty() ? "" : ", ", Code(form));
  }
  if (!forms.empty()) return absl::StrCat(unknown, "; write ", forms, " or the like");
  for (const ForeignField& foreign : kForeignFields) {
    if (type.name() == foreign.message && Plain(name) == foreign.name)
      return absl::StrCat(unknown, "; ", foreign.advice);
  }
  if (!is_step && FindField(type, "steps") != nullptr && name != "name" &&
      FindField(*v1::Step::descriptor(), name) != nullptr)
    return absl::StrCat(unknown, "; a step belongs in the list under `steps`");
  const YamlPtr value = mapping == nullptr ? nullptr : mapping->Find(name);
  if (type.name() == "SortStep" && value != nullptr &&
      (value->text == "desc" || value->text == "asc"))
    return absl::StrCat(unknown, "; write ", Code(absl::StrCat("sort: ", name, " ", value->text)));
  if (const size_t colon = name.find(':');
      colon != absl::string_view::npos && FindField(type, name.substr(0, colon))) {
    return unknown + "; YAML needs a space after the colon";
  }
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    if (mapping != nullptr || !is_step || type.field(i)->containing_oneof() != nullptr)
      names.push_back(type.field(i)->name());
  }
  // Most short names are near some field.
  if (const std::string nearest = DidYouMean(name, names);
      !nearest.empty() && (name.size() > 3 || is_step))
    return unknown + nearest;
  const pb::FieldDescriptor* first = is_step || names.empty() ? nullptr : type.field(0);
  if (first != nullptr && first->message_type() != nullptr &&
      (IsNamed(*first->message_type()) || Holds(first, name))) {
    return absl::StrCat(unknown, "; did you mean ",
                        Code(absl::StrCat(first->name(), ": {", name, ": …}")), "?");
  }
  return unknown + Alternatives(name, names) + AdviseOnOtherMeaning(type);
}

std::string AdviseOnOtherMeaning(const pb::Descriptor& type) {
  for (const auto& [message, advice] : kOtherMeanings) {
    if (type.name() == message) return absl::StrCat("; ", advice);
  }
  return "";
}

std::string ExplainUnknownValue(const pb::FieldDescriptor& field, absl::string_view name) {
  std::vector<std::string> names;
  for (int i = 1; i < field.enum_type()->value_count(); ++i)
    names.push_back(ShortName(*field.enum_type()->value(i)));
  return absl::StrCat(Code(field.name()), " can't be ", Code(name), Alternatives(name, names));
}

}  // namespace sluice
