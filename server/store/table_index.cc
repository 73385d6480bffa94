#include "store/table_index.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/compiler.h"
#include "expr/lexer.h"
#include "record/key.h"
#include "record/unicode.h"
#include "store/entry.h"
#include "store/table.h"

namespace sluice {
namespace {

// Near misses are looked for among this many rows, so that a large table is indexed only once.
constexpr size_t kLooseRows = 4096;

// RowExpressions, ready to run. They must outlive it.
class CompiledExpressions {
 public:
  CompiledExpressions(const RowExpressions& source, const Limits& limits,
                      const Cancellation& cancellation)
      : params_(source.param_names.size()), evaluator_(limits, cancellation, params_) {
    for (size_t i = 0; i < params_.size(); ++i)
      params_[i] = evaluator_.Reparse(source.param_json[i]);
    size_t footprint = 0;
    for (const std::string& code : source.codes) {
      absl::StatusOr<ExprPtr> part =
          CompileExpression(code, {limits, evaluator_.arena(), source.param_names, footprint});
      if (!part.ok()) evaluator_.Abort(part.status());
      if (part.ok()) parts_.push_back(*std::move(part));
    }
  }

  Evaluator& evaluator() { return evaluator_; }
  const ExprList& parts() const { return parts_; }

 private:
  std::vector<Value> params_;
  Evaluator evaluator_;
  ExprList parts_;
};

}  // namespace

KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, std::string& key) {
  KeyState state = KeyState::kFilled;
  for (const ExprPtr& part : parts) {
    const Value value = part->Eval(record, evaluator);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value)) state = KeyState::kBlank;
    AppendKey(value, key);
    if (!evaluator.Fits(key.size() / 2, part->code())) return KeyState::kFailed;
  }
  return state;
}

KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator,
                         std::string& key) {
  for (const ExprPtr& part : parts) {
    const Value value = part->Eval(record, evaluator);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value) || value.is_container()) return KeyState::kBlank;
    if (value.is_text()) {
      PutPart(ToLower(Trim(value.text())), key);
    } else {
      PutPart(value.text(), key);
    }
  }
  return KeyState::kFilled;
}

std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator) {
  const Observations::Pause pause(evaluator.observations());
  return absl::StrJoin(parts, " and ", [&](std::string* out, const ExprPtr& part) {
    absl::StrAppend(out, part->Is(part->Eval(record, evaluator)));
  });
}

RowExpressions RowExpressions::Bind(std::vector<std::string> codes,
                                    const std::vector<std::string>& names,
                                    std::span<const Value> values) {
  RowExpressions bound{std::move(codes)};
  for (const std::string& code : bound.codes) {
    for (const Token& token : Tokenize(code).value_or(std::vector<Token>())) {
      if (token.type != Token::Type::kParam ||
          std::ranges::count(bound.param_names, token.text) > 0)
        continue;
      bound.param_names.push_back(token.text);
      bound.param_json.push_back(
          values[std::ranges::find(names, token.text) - names.begin()].ToJson());
    }
  }
  return bound;
}

absl::StatusOr<std::shared_ptr<const TableIndex>> TableIndex::Build(
    const Table& table, const IndexSpec& spec, const Cancellation& cancellation) {
  constexpr uint32_t kNoKey = std::numeric_limits<uint32_t>::max();
  if (table.size() >= kNoKey) {
    return Failure(ProblemKind::kLimit,
                   absl::StrCat("the table ", Code(table.name()), " has over 4 billion rows"));
  }
  CompiledExpressions compiled(spec.key, table.limits(), cancellation);
  Evaluator& evaluator = compiled.evaluator();
  RETURN_IF_ERROR(evaluator.aborted());
  const auto index = std::make_shared<TableIndex>(table.memory());
  std::vector<uint32_t> numbers(std::min(table.size(), spec.is_loose ? kLooseRows : SIZE_MAX),
                                kNoKey);
  std::string key;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const Arena::Scope scope(evaluator.arena());
    const Value row = evaluator.Proceed() ? table.Row(i, evaluator) : Value::Error();
    key.clear();
    const KeyState state = row.failed() ? KeyState::kFailed
                                        : (spec.is_loose ? AppendLooseKeys : AppendKeys)(
                                              compiled.parts(), row, evaluator, key);
    if (state == KeyState::kFailed) return table.FailureOnRow(i, evaluator);
    if (state == KeyState::kFilled) numbers[i] = index->keys_.Insert(key);
    if (index->charge_.Set(numbers.size() * 2 * sizeof(uint32_t) + index->keys_.bytes()))
      RETURN_IF_ERROR(index->budget_.Check());
  }
  // A counting sort of the rows by their keys' numbers.
  std::vector<uint32_t>& starts = index->starts_;
  starts.assign(index->size() + 2, 0);
  for (const uint32_t number : numbers) {
    if (number != kNoKey) ++starts[number + 2];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  index->rows_.resize(starts.back());
  for (uint32_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != kNoKey) index->rows_[starts[numbers[i] + 1]++] = i;
  }
  return index;
}

absl::Status TableIndex::CheckAgreement(const Table& table, const IndexSpec& spec,
                                        const Cancellation& cancellation) const {
  CompiledExpressions agreed(spec.agreed, table.limits(), cancellation);
  Evaluator& evaluator = agreed.evaluator();
  RETURN_IF_ERROR(evaluator.aborted());
  const auto value_of = [&](uint32_t number) {
    const Value row = evaluator.Proceed() ? table.Row(number, evaluator) : Value::Error();
    return row.failed() ? row : agreed.parts()[0]->Eval(row, evaluator);
  };
  for (size_t key = 0; key < size(); ++key) {
    const std::span<const uint32_t> rows = RowsOf(key);
    for (const uint32_t number : rows.subspan(1)) {
      const Arena::Scope scope(evaluator.arena());
      const Value first = value_of(rows[0]);
      if (first.failed()) return table.FailureOnRow(rows[0], evaluator);
      const Value other = value_of(number);
      if (other.failed()) return table.FailureOnRow(number, evaluator);
      if (first.kind() == other.kind() && Equal(first, other)) continue;
      CompiledExpressions keys(spec.key, table.limits(), cancellation);
      const std::string start =
          absl::StrCat("the table ", Code(table.name()), " contradicts itself");
      return WithLoggable(
          Failure(ProblemKind::kInput,
                  absl::StrCat(
                      start, " where ",
                      DescribeKey(keys.parts(), table.Row(number, evaluator), keys.evaluator()),
                      ": row ", rows[0] + 1, " gives ", Excerpt(first), " and row ", number + 1,
                      " gives ", Excerpt(other))),
          absl::StrCat(start, ": rows ", rows[0] + 1, " and ", number + 1, " have one ",
                       Code(absl::StrJoin(spec.key.codes, ", ")), " and differ in ",
                       Code(spec.agreed.codes[0])));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice
