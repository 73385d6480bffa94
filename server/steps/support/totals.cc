#include "steps/support/totals.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/unreadable.h"

namespace sluice {
namespace {

using Type = TotalCall::Type;

bool IsArithmetic(Type type) { return type == Type::kSum || type == Type::kAvg; }

// The others only count or keep their inputs.
bool ReadsInFull(Type type) {
  return type != Type::kCount && type != Type::kFirst && type != Type::kLast && type != Type::kList;
}

}  // namespace

Totals::Totals(const NamedExpressions& totals, std::vector<Path> keys, Gaps gaps,
               StepBuilder& builder)
    : gaps_(gaps) {
  std::vector<std::string> known;
  const auto make_known = [&](const Path& path) {
    if (!path.is_root()) known.emplace_back(path.segments()[0].key.text());
  };
  std::ranges::for_each(keys, make_known);
  CompileContext context = builder.Context();
  context.totals = &calls_;
  context.fields = &known;
  for (const v1::NamedExpression& total : totals) {
    if (total.name().empty()) {
      builder.Refuse(&total.expression(), "a total needs a name, as in `spent: sum(total)`");
      continue;
    }
    const Path path = builder.ParsePath(total.name());
    builder.CheckFits(path, keys, &total.name());
    if (builder.Require(!total.expression().empty(), total.name())) {
      fields_.emplace_back(path, builder.Compile(total.expression(), context));
    }
    keys.push_back(path);
    make_known(path);
  }
  for (const TotalCall& call : calls_)
    accumulators_.push_back(Accumulator::For(call, accumulators_.size(), shape_));
}

// For an input to `sum` or `avg` that is no number. Unless it is left out, the evaluator fails.
bool Totals::IsLeftOut(const TotalCall& call, Value value, Record input, Output& out) const {
  if (value.is_nullish() && gaps_ == Gaps::kWarn) {
    out.Warn(absl::StrCat(Code(call.code), " skipped a null or missing value"), input.position);
  }
  if (value.is_nullish() && gaps_ != Gaps::kFail) return true;
  std::string hint =
      value.is_missing() ? call.input->HintForMissing(input.value, out.evaluator()) : "";
  if (hint.empty() && value.is_nullish())
    hint = "; to leave such values out, set `skip_missing: true`";
  if (value.is_text()) hint = "; convert it with `number(…)`";
  if (value.is_array())
    hint = "; this call runs over the group, so an array needs a `sum(…)` of its own inside it";
  out.evaluator().Fail(
      absl::StrCat(Code(call.code), " needs a number, but ", call.input->Is(value), hint));
  return false;
}

bool TotalsStep::Read(Record record, std::span<const Value> /*key*/, Output& out,
                      ValueList& inputs) const {
  for (const TotalCall& call : totals_.calls_) {
    if (call.input == nullptr) continue;
    const Value input = call.input->Compute(record.value, out.evaluator());
    if (input.failed()) return false;
    if (input.has_unreadable() && ReadsInFull(call.type)) {
      FailAsUnreadable(input, call.input->code(), out.evaluator());
      return false;
    }
    if (!input.is_number() && IsArithmetic(call.type) &&
        !totals_.IsLeftOut(call, input, record, out))
      return false;
    inputs.push_back(input);
  }
  return true;
}

void TotalsStep::Add(Group group, Record /*record*/, std::span<const Value> inputs,
                     Output& out) const {
  const Value* input = inputs.data();
  const auto* accumulator = totals_.accumulators_.data();
  for (const TotalCall& call : totals_.calls_) {
    if (call.input != nullptr) (*accumulator)->Add(group, *input++, out);
    ++accumulator;
  }
}

void TotalsStep::Merge(Group into, Group other) const {
  for (const auto& accumulator : totals_.accumulators_) accumulator->Merge(into, other);
}

Value TotalsStep::WithTotals(Value object, Group group, Members members,
                             Evaluator& evaluator) const {
  const auto& accumulators = totals_.accumulators_;
  absl::InlinedVector<std::unique_ptr<Accumulator::Reader>, 8> readers(accumulators.size());
  for (size_t i = 0; i < readers.size() && totals_.shape_.has_members; ++i)
    readers[i] = accumulators[i]->NewReader(group, resources_, evaluator);
  if (std::ranges::any_of(readers, [](const auto& reader) { return reader != nullptr; })) {
    absl::Status status = members([&](absl::string_view member, uint64_t /*morsel*/) {
      const char* at = member.data();
      Accumulator::Reader* reader = readers[ReadVarint(at)].get();
      return reader == nullptr ? absl::OkStatus() : reader->Add(member.substr(at - member.data()));
    });
    if (!status.ok()) return evaluator.Abort(std::move(status));
  }
  evaluator.totals().clear();
  for (size_t i = 0; i < readers.size(); ++i) {
    const Value result =
        readers[i] != nullptr ? readers[i]->Result() : accumulators[i]->Result(group, evaluator);
    if (result.failed()) return result;
    evaluator.totals().push_back(result);
  }
  for (const auto& [path, expr] : totals_.fields_) {
    const Value value = object.failed() ? object : expr->Eval(object, evaluator);
    if (value.failed()) return value;
    object = path.Write(object, value, evaluator);
  }
  return object;
}

}  // namespace sluice
