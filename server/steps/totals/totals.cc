#include "steps/totals/totals.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/enums.h"
#include "expr/unreadable.h"

namespace sluice {
namespace {

// The others only count or keep theirs.
bool ReadsInFull(const TotalCall& call, const ExprPtr& input) {
  using enum Total::Takes;
  return &input == &call.inputs.back() && call.total->takes != kAnything &&
         call.total->takes != kPresence;
}

}  // namespace

Totals::Totals(std::vector<TotalCall> calls, Gaps gaps) : calls_(std::move(calls)), gaps_(gaps) {
  size_t inputs = 0;
  for (size_t number = 0; number < calls_.size(); inputs += calls_[number++].inputs.size()) {
    TotalCall& call = calls_[number];
    call.skips_missing = gaps == Gaps::kSkip;
    if (call.is_positional()) continue;
    std::unique_ptr<const Accumulator> accumulator(
        static_cast<const Accumulator*>(call.total->make({call, parts_.size(), shape_}).release()));
    parts_.push_back({std::move(accumulator), number, inputs, !call.inputs.empty()});
  }
}

bool Totals::Read(Record record, Output& out, ValueList& inputs) const {
  for (const TotalCall& call : calls_) {
    if (const auto probe = call.fraction_probe; probe && !out.observations().is_retired(*probe))
      out.observations().See(*probe, !IsFraction(call.setting->Eval({}, out.evaluator())));
    for (const ExprPtr& expr : call.inputs) {
      Value input = call.takes_numbers()
                        ? AsNumber(expr->ComputeNumber(record.value, out.evaluator()), expr->code(),
                                   out.evaluator())
                        : expr->Compute(record.value, out.evaluator());
      if (call.orders() && &expr == &call.inputs.back())
        input = Orderable(Unambiguous(input, expr->code(), out.evaluator()), expr->code(),
                          out.evaluator());
      if (input.failed()) return false;
      if (input.has_unreadable() && ReadsInFull(call, expr)) {
        FailAsUnreadable(input, expr->code(), out.evaluator());
        return false;
      }
      if (!input.is_number() && call.takes_numbers() && !IsLeftOut(call, input, record, out))
        return false;
      inputs.push_back(call.takes_numbers() && input.is_number() ? ToBinary(input) : input);
    }
  }
  return true;
}

std::vector<Column> Totals::ReadAll(RowBatch& batch, std::vector<Column>& ranks) const {
  Evaluator& evaluator = batch.evaluator();
  std::vector<Column> columns;
  for (const TotalCall& call : calls_) {
    ranks.emplace_back();
    if (call.fraction_probe && !evaluator.observations().is_retired(*call.fraction_probe))
      batch.FlagWhere([](Row /*row*/) { return true; });
    for (const ExprPtr& expr : call.inputs) {
      if (call.takes_numbers()) {
        const Column numbers = columns.emplace_back(expr->NumbersForAll(batch.rows(), evaluator));
        batch.FlagWhere([&, skips = gaps_ == Gaps::kSkip](Row row) {
          return !numbers[row].is_number() && !(skips && numbers[row].is_nullish());
        });
        continue;
      }
      Column values = expr->ComputeAll(batch.rows(), evaluator);
      bool is_usual = true;
      for (const Row row : batch.rows())
        is_usual &= values[row].is_number() || values[row].is_nullish();
      if (is_usual && call.orders() && &expr == &call.inputs.back())
        ranks.back() =
            expr->path() == nullptr ? values : expr->NumbersForAll(batch.rows(), evaluator);
      if (!is_usual) {
        values = batch.ForEach([&, given = values](Row row) {
          const bool orders = call.orders() && &expr == &call.inputs.back();
          const Value value = given[row].has_unreadable() ? Value::Error() : given[row];
          return orders ? Orderable(Unambiguous(value, expr->code(), evaluator), expr->code(),
                                    evaluator)
                        : value;
        });
      }
      columns.push_back(values);
    }
  }
  return columns;
}

// For an input that should be a number, and is none. Unless it is left out, the evaluator fails.
bool Totals::IsLeftOut(const TotalCall& call, Value value, Record record, Output& out) const {
  if (value.is_nullish() && gaps_ == Gaps::kWarn) {
    out.Warn(absl::StrCat(Code(call.code), " skipped a null or missing value"), record.position);
  }
  if (value.is_nullish() && gaps_ != Gaps::kFail) return true;
  const Expr& input = *call.inputs.front();
  std::string hint = value.is_missing() ? input.HintForMissing(record.value, out.evaluator()) : "";
  if (hint.empty() && value.is_nullish())
    hint = "; to leave such values out, set `skip_missing: true`";
  if (value.is_text()) hint = "; convert it with `number(…)`";
  if (value.is_array())
    hint = "; this call runs over the group, so an array needs a `sum(…)` of its own inside it";
  out.evaluator().Fail(
      absl::StrCat(Code(call.code), " needs a number, but ", input.Is(value), hint));
  return false;
}

void TotalsStep::Add(Group group, Record /*record*/, std::span<const Value> inputs,
                     Output& out) const {
  for (const Totals::Part& total : totals_.parts()) {
    if (total.has_inputs) total.accumulator->Add(group, &inputs[total.first_input], out);
  }
}

KeyedStep::AddAll TotalsStep::ReadAll(RowBatch& batch, std::span<const Column> /*key*/,
                                      Output& out) const {
  std::vector<Column> ranks;
  std::vector<Column> inputs = totals_.ReadAll(batch, ranks);
  return [this, inputs = std::move(inputs), ranks = std::move(ranks), first = batch.PositionOf(0),
          &out](Rows rows, const Group* groups) {
    for (const Row row : rows) ++groups[row].size();
    for (const Totals::Part& total : totals_.parts()) {
      const size_t count = totals_.calls()[total.number].inputs.size();
      if (count > 0)
        total.accumulator->AddAll(
            {rows, groups, std::span(inputs).subspan(total.first_input, count), ranks[total.number],
             first},
            out);
    }
  };
}

void TotalsStep::Merge(Group into, Group other) const {
  for (const Totals::Part& total : totals_.parts()) total.accumulator->Merge(into, other);
}

bool TotalsStep::Compute(Group group, Members members, Evaluator& evaluator) const {
  const std::span<const Totals::Part> parts = totals_.parts();
  absl::InlinedVector<std::unique_ptr<Accumulator::Reader>, 8> readers(parts.size());
  for (size_t i = 0; i < parts.size() && totals_.shape().has_members; ++i)
    readers[i] = parts[i].accumulator->NewReader(group, resources_, evaluator);
  if (std::ranges::any_of(readers, [](const auto& reader) { return reader != nullptr; })) {
    absl::Status status = members([&](absl::string_view member, uint64_t /*morsel*/) {
      const char* at = member.data();
      Accumulator::Reader* reader = readers[ReadVarint(at)].get();
      return reader == nullptr ? absl::OkStatus() : reader->Add(member.substr(at - member.data()));
    });
    if (!status.ok()) {
      evaluator.Abort(std::move(status));
      return false;
    }
  }
  evaluator.totals().assign(totals_.calls().size(), Value::Null());
  for (size_t i = 0; i < parts.size(); ++i) {
    const Accumulator& accumulator = *parts[i].accumulator;
    const Value result =
        readers[i] != nullptr ? readers[i]->Result() : accumulator.Result(group, evaluator);
    if (result.failed()) {
      NameCulprit(accumulator.Culprit(group), evaluator);
      return false;
    }
    evaluator.totals()[parts[i].number] = result;
  }
  return true;
}

void TotalsStep::NameCulprit(int64_t own_position, Evaluator& evaluator) const {
  if (own_position > 0 && locator_.blame_element) {
    evaluator.Fail(absl::StrCat(evaluator.cause(), ", which comes first at ",
                                locator_.blame_element(own_position)));
    return;
  }
  const int64_t position = locator_.InDataSet(own_position);
  if (position == 0) return;
  evaluator.Fail(absl::StrCat(evaluator.cause(), ", which comes first ",
                              position > 0 ? "at position " : "in table row ", std::abs(position)));
}

}  // namespace sluice
