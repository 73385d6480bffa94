#include "script/exactness.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/path.h"
#include "record/enumeration.h"
#include "record/fields.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"

namespace sluice::script {
namespace {

// What harness.js writes after the digits of a BigInt. No double is written with it.
constexpr absl::string_view kBigIntMark = "E0";

bool HasLongInteger(Value value) {
  return IsLongInteger(value) || std::ranges::any_of(value.items(), HasLongInteger) ||
         std::ranges::any_of(value.fields(), HasLongInteger, &Field::value);
}

bool List(Value value, std::string& path, Evaluator& evaluator, Buffer& parts) {
  if (IsLongInteger(value)) parts.AppendPart(absl::StrCat(path, "\"", value.text(), "\""));
  const size_t length = path.size();
  for (size_t i = 0; i < value.items().size() + value.fields().size(); ++i) {
    path.resize(length);
    absl::StrAppend(&path, value.is_array() ? absl::StrCat(i) : value.fields()[i].name.ToJson(),
                    ",");
    if (!List(value.is_array() ? value.items()[i] : value.fields()[i].value, path, evaluator,
              parts))
      return false;
  }
  return evaluator.Fits(parts.size() / 4, "the list of long integers");
}

// JavaScript lists these first.
bool IsIndex(const Field& field) {
  const absl::string_view name = field.name.text();
  uint32_t index = 0;
  return !name.empty() && std::ranges::all_of(name, IsDigit) &&
         (name.size() == 1 || name[0] != '0') && absl::SimpleAtoi(name, &index) &&
         index != UINT32_MAX;
}

// Puts each index back after the field that it followed in `original`, and new ones last.
void RestoreOrder(FieldList& fields, Value result, Value original) {
  // Sorted by the place in `result` of the field to follow, and then by the place in `original`.
  std::vector<std::pair<std::pair<int64_t, int64_t>, Field>> placed;
  int64_t anchor = -1;
  std::vector<std::pair<int64_t, int64_t>> ranks;
  ranks.reserve(fields.size());
  for (size_t i = 0; i < fields.size(); ++i)
    ranks.emplace_back(IsIndex(fields[i]) ? INT64_MAX : i, IsIndex(fields[i]) ? i : 0);
  for (size_t i = 0; i < original.fields().size(); ++i) {
    const Field* kept = result.FindField(original.fields()[i].name.text());
    if (kept == nullptr) continue;
    if (IsIndex(*kept)) {
      ranks[kept - result.fields().data()] = {anchor, i + 1};
    } else {
      anchor = kept - result.fields().data();
    }
  }
  placed.reserve(fields.size());
  for (const Field& field : fields) placed.emplace_back(ranks[placed.size()], field);
  std::sort(placed.begin(), placed.end(),
            [](const auto& a, const auto& b) { return a.first < b.first; });
  std::ranges::transform(placed, fields.begin(), [](const auto& entry) { return entry.second; });
}

class Restorer {
 public:
  Restorer(Value record, const NumbersByDouble& params, Arena& arena)
      : record_(record), params_(params), arena_(arena) {}

  // After a failure, the way to the number, and what is wrong with it.
  const std::vector<Value>& trail() const { return trail_; }
  const std::string& cause() const { return cause_; }

  Value Run(Value result, Value original) {
    if (result.is_number()) return Number(result, original);
    if (!result.is_container())
      return result.kind() == original.kind() && result.text() == original.text() ? original
                                                                                  : result;
    if (original.is_container() && !result.source().bytes.empty() &&
        original.source().format == nullptr && result.source().bytes == original.source().bytes)
      return original;
    return result.is_array() ? Array(result, original) : Object(result, original);
  }

 private:
  Value Number(Value result, Value original) {
    const absl::string_view text = result.text();
    if (original.is_number() && text == original.text()) return original;
    if (absl::string_view digits = text; absl::ConsumeSuffix(&digits, kBigIntMark)) {
      const bool same = original.is_number() && CompareNumbers(digits, original.text()) == 0;
      return same ? original : Value::Number(digits);
    }
    const bool stayed = original.is_number() && !IsLongInteger(original) &&
                        ToDouble(original.text()) == ToDouble(text);
    if (stayed && !IsPaddedPrint(original.text())) return original;
    if (absl::EndsWith(text, "1e999")) return Refuse("is Infinity, which JSON can't hold");
    if (const std::optional<Value> moved = stayed ? std::nullopt : FindMoved(text)) return *moved;
    return absl::StrContains(text, 'e') ? Digits::Parse(text).ToValue(arena_) : result;
  }

  // The long decimal of the record or the parameters that has the same double as `text`, if any.
  std::optional<Value> FindMoved(absl::string_view text) {
    if (!numbers_) {
      const bool needed = params_.has_long_decimal() || HasLongDecimal(record_);
      numbers_ = needed ? NumbersByDouble(record_) : NumbersByDouble();
    }
    if (!numbers_->has_long_decimal() && !params_.has_long_decimal()) return std::nullopt;
    const double value = ToDouble(text);
    const NumbersByDouble::Number* source = nullptr;
    for (const auto numbers : {numbers_->Find(value), params_.Find(value)}) {
      for (const NumbersByDouble::Number& number : numbers) {
        if (source == nullptr) source = &number;
        if (AreSame(*source, number)) continue;
        return Refuse(absl::StrCat("could be ", Shorten(source->text, 60), " or ",
                                   Shorten(number.text, 60),
                                   ", which JavaScript can't tell apart; move it with `map`"));
      }
    }
    if (source == nullptr || !source->is_long_decimal) return std::nullopt;
    return Value::Number(source->text);
  }

  Value Refuse(std::string cause) {
    cause_ = std::move(cause);
    return Value::Error();
  }

  Value Array(Value result, Value original) {
    ValueList items;
    for (const Value item : result.items()) {
      const auto index = static_cast<int64_t>(items.size());
      if (items.emplace_back(Run(item, original.At(index))).failed())
        return Fail(Value::Integer(index, arena_));
    }
    const auto is_same = [](Value a, Value b) { return a.Is(b); };
    if (original.is_array() && std::ranges::equal(items, original.items(), is_same))
      return original;
    return Value::Array(items, arena_);
  }

  Value Object(Value result, Value original) {
    FieldList fields;
    const std::span<const Field> before = original.fields();
    for (const Field& field : result.fields()) {
      const bool in_place =
          fields.size() < before.size() && before[fields.size()].name.text() == field.name.text();
      const Field* old = in_place ? &before[fields.size()] : original.FindField(field.name.text());
      fields.push_back({old == nullptr ? field.name : old->name,
                        Run(field.value, old == nullptr ? Value() : old->value)});
      if (fields.back().value.failed()) return Fail(field.name);
    }
    if (!fields.empty() && IsIndex(fields.front())) RestoreOrder(fields, result, original);
    const auto is_same = [](const Field& a, const Field& b) {
      return a.name.Is(b.name) && a.value.Is(b.value);
    };
    if (original.is_object() && std::ranges::equal(fields, before, is_same)) return original;
    // Any other object that differs may be another message, which the script has moved here.
    return original.Is(record_) ? original.Changed(fields, arena_) : Value::Object(fields, arena_);
  }

  Value Fail(Value key) {
    trail_.insert(trail_.begin(), key);
    return Value::Error();
  }

  const Value record_;
  const NumbersByDouble& params_;
  Arena& arena_;
  // The record's, once a number has been looked for.
  std::optional<NumbersByDouble> numbers_;
  std::vector<Value> trail_;
  std::string cause_;
};

}  // namespace

bool ListLongIntegers(Value record, Evaluator& evaluator, Buffer& parts) {
  std::string path;
  return !HasLongInteger(record) || List(record, path, evaluator, parts);
}

void BatchText::Add(absl::string_view json, absl::string_view long_integers) {
  absl::StrAppend(&text_, records_ == 0 ? "" : ",", json);
  for (const char* at = long_integers.begin(); at != long_integers.end();)
    absl::StrAppend(&patches_, patches_.empty() ? "[" : ",[", records_, ",", ReadPart(at), "]");
  ++records_;
}

std::string BatchText::Finish() && {
  absl::StrAppend(&text_, "],[", patches_, "]]");
  return std::move(text_);
}

Value Restore(Value result, Value original, const NumbersByDouble& params, Evaluator& evaluator) {
  Restorer restorer(original, params, evaluator.arena());
  const Value restored = restorer.Run(result, original);
  // A script sees an enum as text, and so can't say which of the texts that it returns are one.
  if (!restored.failed()) return WithoutEnums(restored, evaluator.arena());
  std::string path;
  for (const Value key : restorer.trail()) {
    path = key.is_text() ? SpellField(path, key.text()) : absl::StrCat(path, "[", key.text(), "]");
  }
  return evaluator.Fail(absl::StrCat(Code(path), " in the result ", restorer.cause()));
}

}  // namespace sluice::script
