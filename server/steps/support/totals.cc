#include "steps/support/totals.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/key.h"
#include "record/text_joiner.h"
#include "store/distinct_counter.h"

namespace sluice {
namespace {

using Type = TotalCall::Type;

bool IsArithmetic(Type type) { return type == Type::kSum || type == Type::kAvg; }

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
    const Path path = builder.Field(total.name());
    builder.CheckFits(path, keys, &total.name());
    if (builder.Require(!total.expression().empty(), total.name())) {
      fields_.emplace_back(path, builder.Compile(total.expression(), context));
    }
    keys.push_back(path);
    make_known(path);
  }
}

bool Totals::grows() const {
  return std::ranges::any_of(calls_, [](const TotalCall& call) {
    return call.type == Type::kCountDistinct || call.type == Type::kList ||
           call.type == Type::kJoin;
  });
}

// Each call with an input gets a part: empty if the record adds nothing, else the input's JSON or
// key.
bool Totals::Digest(Row row, Output& out, std::string& note) const {
  for (const TotalCall& call : calls_) {
    if (call.input == nullptr) continue;
    const Value value = call.input->Eval(row.record, out.evaluator());
    if (value.failed()) return false;
    if (IsArithmetic(call.type) && !value.is_number() && !DigestTerm(call, value, row, out))
      return false;
    const bool takes_null =
        call.type == Type::kFirst || call.type == Type::kLast || call.type == Type::kList;
    if (value.is_nullish()) {
      PutPart(takes_null ? "null" : "", note);
    } else if (call.type == Type::kCount) {
      PutPart("1", note);
    } else if (call.type == Type::kCountDistinct) {
      PutPart(KeyOf(value), note);
    } else {
      PutPart(value.Json(out.arena()), note);
    }
    if (!out.evaluator().Fits(note.size() / 2, call.code)) return false;
  }
  return true;
}

// For an input to `sum` or `avg` that is no number.
bool Totals::DigestTerm(const TotalCall& call, Value value, Row row, Output& out) const {
  if (value.is_nullish() && gaps_ == Gaps::kWarn) {
    out.Warn(absl::StrCat(Code(call.code), " skipped a null or missing value"), row.position);
  }
  if (value.is_nullish() && gaps_ != Gaps::kFail) return true;
  std::string hint =
      value.is_missing() ? call.input->HintForMissing(row.record, out.evaluator()) : "";
  if (hint.empty() && value.is_nullish())
    hint = "; to leave such values out, set `skip_missing: true`";
  if (value.is_text()) hint = "; convert it with `number(…)`";
  if (value.is_array())
    hint = "; this call runs over the group, so an array needs a `sum(…)` of its own inside it";
  out.evaluator().Fail(
      absl::StrCat(Code(call.code), " needs a number, but ", call.input->Is(value), hint));
  return false;
}

// What calls other than counts and sums remember.
struct Accumulators::Memory {
  size_t bytes() const {
    return sizeof(Memory) + json.capacity() + key.capacity() + joiner.text().capacity();
  }

  std::string json;
  std::string key;  // Of `json`, for `min` and `max`.
  Kind kind = Kind::kMissing;
  Kind unlike_kind = Kind::kMissing;
  TextJoiner joiner;
  std::unique_ptr<DistinctCounter> distinct;
};

Accumulators::Accumulators(const Totals& totals, const Resources& resources)
    : totals_(totals), resources_(resources), watches_(totals.calls_.size()) {}

Accumulators::~Accumulators() = default;

size_t Accumulators::bytes() const {
  return states_.capacity() * sizeof(State) + remembered_bytes_;
}

void Accumulators::AddGroup() { states_.resize(states_.size() + totals_.calls_.size()); }

void Accumulators::Clear() {
  std::vector<State>().swap(states_);
  remembered_bytes_ = 0;
}

absl::Status Accumulators::Add(size_t group, absl::string_view note, Evaluator& evaluator) {
  State* next = states_.data() + group * totals_.calls_.size();
  for (const TotalCall& call : totals_.calls_) {
    State& state = *next++;
    const absl::string_view term = call.input == nullptr ? "1" : TakePart(note);
    if (term.empty()) continue;
    ++state.count;
    if (IsArithmetic(call.type)) {
      state.sum = state.sum + Decimal::Parse(term);
    } else if (call.type != Type::kCount) {
      remembered_bytes_ -= state.memory == nullptr ? 0 : state.memory->bytes();
      if (state.memory == nullptr) state.memory = std::make_unique<Memory>();
      RETURN_IF_ERROR(Remember(call, term, state, evaluator));
      remembered_bytes_ += state.memory->bytes();
    }
  }
  return absl::OkStatus();
}

absl::Status Accumulators::Remember(const TotalCall& call, absl::string_view term, State& state,
                                    Evaluator& evaluator) {
  const Arena::Scope scope(evaluator.arena());
  Memory& memory = *state.memory;
  const bool is_first = state.count == 1;
  switch (call.type) {
    case Type::kCountDistinct:
      if (is_first) memory.distinct = std::make_unique<DistinctCounter>(resources_);
      return memory.distinct->Add(term);
    case Type::kMin:
    case Type::kMax: {
      const Value value = evaluator.Reparse(term);
      std::string key = KeyOf(value);
      if (value.is_text()) watches_[&call - totals_.calls_.data()].Add(value.text());
      if (is_first) memory.kind = value.kind();
      if (value.kind() != memory.kind) memory.unlike_kind = value.kind();
      if (!is_first && (call.type == Type::kMin ? key >= memory.key : key <= memory.key)) break;
      memory.key = std::move(key);
      memory.json = std::string(term);
      break;
    }
    case Type::kList:
      absl::StrAppend(&memory.json, is_first ? "[" : ",", term);
      break;
    case Type::kJoin:
      memory.joiner.Add(evaluator.Reparse(term), call.separator->Eval({}, evaluator).text());
      break;
    default:
      if (is_first || call.type == Type::kLast) memory.json.assign(term.data(), term.size());
  }
  evaluator.Fits(memory.json.size() + memory.joiner.text().size(), call.code);
  return evaluator.aborted();
}

Value Accumulators::Result(size_t group, Value keys, Evaluator& evaluator) {
  State* state = states_.data() + group * totals_.calls_.size();
  evaluator.totals().clear();
  for (const TotalCall& call : totals_.calls_) {
    const Value result = ResultOf(call, *state++, evaluator);
    if (result.failed()) return result;
    evaluator.totals().push_back(result);
  }
  for (const auto& [path, expr] : totals_.fields_) {
    const Value value = keys.failed() ? keys : expr->Eval(keys, evaluator);
    if (value.failed()) return value;
    keys = path.Write(keys, value, evaluator);
  }
  return keys;
}

void Accumulators::WarnOfNumericText(Output& out) const {
  for (size_t i = 0; i < watches_.size(); ++i) {
    if (watches_[i].is_suspect()) out.Warn(NumericTextWarning(totals_.calls_[i].input->code()), 0);
  }
}

Value Accumulators::ResultOf(const TotalCall& call, State& state, Evaluator& evaluator) {
  Arena& arena = evaluator.arena();
  const auto count = static_cast<int64_t>(state.count);
  if (call.type == Type::kCount ||
      (count == 0 && (call.type == Type::kCountDistinct || call.type == Type::kSum))) {
    return Value::Integer(count, arena);
  }
  if (call.type == Type::kJoin) {
    if (const Value separator = call.separator->Eval({}, evaluator); !separator.is_text()) {
      return evaluator.Fail(
          absl::StrCat("a separator must be text, but ", call.separator->Is(separator)));
    }
    return count == 0 ? Value::PlainText("") : Value::Text(state.memory->joiner.text(), arena);
  }
  if (count == 0) return call.type == Type::kList ? Value::Array({}, arena) : Value::Null();
  if (IsArithmetic(call.type)) {
    const Decimal result = call.type == Type::kAvg ? state.sum / Decimal(count) : state.sum;
    return result.ok() ? result.ToValue(arena)
                       : evaluator.Fail(absl::StrCat(Code(call.code), " ", result.fault()));
  }
  Memory& memory = *state.memory;
  if (call.type == Type::kCountDistinct) {
    const absl::StatusOr<uint64_t> distinct = memory.distinct->Count();
    return distinct.ok() ? Value::Integer(static_cast<int64_t>(*distinct), arena)
                         : evaluator.Abort(distinct.status());
  }
  if (memory.unlike_kind != Kind::kMissing) {
    return evaluator.Fail(absl::StrCat(Code(call.code),
                                       " compares unlike types: ", KindPhrase(memory.kind), " and ",
                                       KindPhrase(memory.unlike_kind)));
  }
  if (call.type == Type::kList) memory.json += ']';
  return evaluator.Reparse(memory.json);
}

}  // namespace sluice
