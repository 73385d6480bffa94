// A *row* is the result for one `by`, and a *cell* is its field for one name. If the value is a
// total, the records are first grouped into cells, and those into rows.

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/unreadable.h"
#include "record/key.h"
#include "steps/operators/chained_operator.h"
#include "steps/step_builder.h"
#include "steps/totals/totals_compiler.h"
#include "store/distinct_names.h"

namespace sluice {
namespace {

// Gives the text that names a record's cell.
class CellName final : public Expr {
 public:
  CellName(ExprPtr name, const GroupKeys& keys) : Expr(name->code()), name_(std::move(name)) {
    for (const Path& path : keys.paths()) {
      if (!path.is_root()) taken_.push_back(path.segments()[0].key.text());
    }
  }

  Value Compute(Value record, Evaluator& evaluator) const override {
    const Value value = ReadInFull(name_->Compute(record, evaluator), code(), evaluator);
    if (value.failed()) return value;
    if (value.is_nullish() || value.is_container()) {
      std::string hint = value.is_missing() ? name_->HintForMissing(record, evaluator) : "";
      if (hint.empty() && value.is_nullish()) {
        hint = absl::StrCat("; to give such records a column, write ",
                            Code(absl::StrCat(name_->code(), " ?? \"none\"")));
      }
      return evaluator.Fail(
          absl::StrCat("`name` must be text, a number or a boolean, but ", name_->Is(value), hint));
    }
    const Value text =
        value.is_text() ? value : Value::PlainText(Spelling(value, evaluator.arena()));
    if (std::ranges::none_of(taken_, [&](auto taken) { return SameBytes(taken, text.text()); }))
      return text;
    return evaluator.Fail(absl::StrCat(name_->Is(value), ", and a field of `by` has that name"));
  }

  // For prefetching, which only guesses that the name is text.
  const Path* path() const override { return name_->path(); }

 private:
  // Equal numbers give one name.
  static absl::string_view Spelling(Value scalar, Arena& arena) {
    if (scalar.is_bool()) return scalar.text();
    scalar = ToBinary(scalar);
    return (scalar.is_binary() ? Spelled(scalar, arena)
                               : Digits::Parse(scalar.text()).ToValue(arena))
        .text();
  }

  ExprPtr name_;
  std::vector<absl::string_view> taken_;
};

// Reads a part of the key from what Cells emits.
class CellPart final : public Expr {
 public:
  CellPart(absl::string_view code, size_t index) : Expr(code), index_(index) {}

  Value Compute(Value cell, Evaluator& /*evaluator*/) const override {
    return cell.items()[index_];
  }

 private:
  size_t index_;
};

struct SpreadSettings {
  GroupKeys keys;
  ExprPtr name;
  ExprPtr value;
  Totals totals;
  Value fill;
  // For a total: `by` and the name, and `by` as read from a cell.
  StepTraits::Key cell_key;
  ExprList cell_parts;
  // Those that rows are grouped by.
  StepTraits::Key row_key;
};

// The names of all rows.
class Columns {
 public:
  explicit Columns(const StepContext& context)
      : limit_(context.resources.limits.max_spread_names),
        names_(context.lanes, context.resources) {}

  // False, having aborted, past the limit.
  bool Add(Value name, Output& out) {
    const Evaluator::Scratch key(out.evaluator());
    AppendKey(name, *key);
    if (names_.Add(key->view(), name.text(), out.lane(), out.morsel()) <= limit_) return true;
    out.evaluator().Abort(TooMany());
    return false;
  }

  absl::StatusOr<const DistinctNames::List*> All() {
    const DistinctNames::List& all = names_.All();
    if (all.names.size() > limit_) return TooMany();
    return &all;
  }

  void Save(StateWriter& state) const {
    const std::unique_ptr<const DistinctNames::List> all = names_.SoFar();
    for (const absl::string_view name : all->names) {
      const Arena::Scope scope(state.evaluator().arena());
      state.BeginItem();
      state.WriteValue(Value::Text(name, state.evaluator().arena()));
    }
    state.EndList();
  }

  void Restore(StateReader& state, Output& out) {
    while (state.NextItem()) {
      const Arena::Scope scope(out.arena());
      const Value name = state.ReadValue();
      if (state.Require(name.is_text(), "a name that is no text") && !Add(name, out))
        state.Fail(out.evaluator().aborted());
    }
  }

 private:
  absl::Status TooMany() const {
    return Failure({.kind = ProblemKind::kLimit,
                    .message = absl::StrCat("`name` gives more distinct names than "
                                            "--max-spread-names (",
                                            limit_, "), and each would be a field of every result"),
                    .position = Problem::kNoRecord});
  }

  const size_t limit_;
  DistinctNames names_;
};

// Each member of a row starts with its name's key as a part. The rest is a subclass's.
class SpreadRows : public KeyedStep {
 public:
  SpreadRows(const SpreadSettings& settings, std::shared_ptr<Columns> columns)
      : settings_(settings), columns_(std::move(columns)) {}

  GroupShape shape() const final { return {.has_members = true}; }
  void Merge(Group /*into*/, Group /*other*/) const final {}

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const final {
    ASSIGN_OR_RETURN(const DistinctNames::List* columns, columns_->All());
    Row row{settings_.keys.Build(key, out.evaluator())};
    FieldList cells;
    for (const absl::string_view name : columns->names)
      cells.push_back({Value::Text(name, out.arena()), Value()});
    RETURN_IF_ERROR(members([&](absl::string_view member, uint64_t /*morsel*/) {
      const char* at = member.data();
      Field& cell = cells[columns->PlaceOf(ReadPart(at))];
      return Fill(cell, member.substr(at - member.data()), row, out);
    }));
    if (!row.cause.empty()) {
      out.evaluator().Fail(row.cause);
      return out.RejectAll({row.keys, group.position()}, row.inputs);
    }
    for (Field& cell : cells) {
      if (cell.value.is_missing()) cell.value = settings_.fill;
    }
    out.Count(Fate::kUsed, row.inputs);
    return out.Emit({row.keys.Extended(cells, out.arena()), group.position()});
  }

 protected:
  struct Row {
    Value keys;
    // The records in its cells.
    uint64_t inputs = 0;
    // Why a cell has no value, if one has none.
    std::string cause;
  };

  // `member` lives only during the call.
  virtual absl::Status Fill(Field& cell, absl::string_view member, Row& row, Output& out) const = 0;

  template <typename Write>
  static void AddMember(Group group, Value name, Output& out, Write write) {
    const Evaluator::Scratch key(out.evaluator());
    const Evaluator::Scratch member(out.evaluator());
    AppendKey(name, *key);
    member->AppendPart(key->view());
    write(*member);
    group.AddMember(member->view(), out.morsel());
  }

  const SpreadSettings& settings_;
  const std::shared_ptr<Columns> columns_;
};

// A member has a record's position and value, and the record, in case it must be rejected.
class RowsOfRecords final : public SpreadRows {
 public:
  using SpreadRows::SpreadRows;

  bool Read(Record record, std::span<const Value> /*key*/, Output& out,
            ValueList& inputs) const override {
    for (const Expr* expr : {settings_.name.get(), settings_.value.get()}) {
      if (inputs.emplace_back(expr->Eval(record.value, out.evaluator()).OrNull()).failed())
        return false;
    }
    return columns_->Add(inputs[0], out);
  }

  void Add(Group group, Record record, std::span<const Value> inputs, Output& out) const override {
    AddMember(group, inputs[0], out, [&](Buffer& member) {
      member.AppendVarint(record.position);
      Pack(inputs[1], member);
      Pack(record.value, member);
    });
  }

  absl::Status VisitKept(Group /*group*/, Members members, Evaluator& evaluator,
                         KeptRecord::Visitor visit) const override {
    return members([&](absl::string_view member, uint64_t morsel) {
      const Arena::Scope scope(evaluator.arena());
      const char* at = member.data();
      ReadPart(at);
      const auto position = static_cast<int64_t>(ReadVarint(at));
      evaluator.Unpack(at, FieldSet::Empty());
      return visit({member.substr(at - member.data()), morsel, position});
    });
  }

  // Its records are saved row by row, which is not the order in which their names came.
  void SaveShared(StateWriter& state) const override { columns_->Save(state); }
  void RestoreShared(StateReader& state, Output& out) const override {
    columns_->Restore(state, out);
  }

 private:
  absl::Status Fill(Field& cell, absl::string_view member, Row& row, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const Arena::Mark mark(out.arena());
    const char* at = out.arena().Copy(member).data();
    const auto position = static_cast<int64_t>(ReadVarint(at));
    const Value value = evaluator.Unpack(at);
    if (cell.value.is_missing()) {
      cell.value = value;
      ++row.inputs;
      return absl::OkStatus();
    }
    evaluator.Fail(absl::StrCat(
        "an earlier record has filled the field ", Code(cell.name.text()),
        row.keys.fields().empty() ? "" : absl::StrCat(" of ", Excerpt(row.keys)),
        "; to combine them, make `value` a total, such as ",
        Code(absl::StrCat(value.is_number() ? "sum(" : "last(", settings_.value->code(), ")"))));
    RETURN_IF_ERROR(out.Reject({evaluator.Unpack(at, FieldSet::Empty()), position}));
    mark.Rewind();
    return absl::OkStatus();
  }
};

// It emits an array for each cell: the parts of `by`, the name, the number of records, and then
// either null and the totals, or the cause of their failure.
class Cells final : public TotalsStep {
 public:
  Cells(const SpreadSettings& settings, std::shared_ptr<Columns> columns,
        const StepContext& context)
      : TotalsStep(settings.totals, context), columns_(std::move(columns)) {}

  bool Read(Record record, std::span<const Value> key, Output& out,
            ValueList& inputs) const override {
    return TotalsStep::Read(record, key, out, inputs) && columns_->Add(key.back(), out);
  }

  AddAll ReadAll(RowBatch& batch, std::span<const Column> key, Output& out) const override {
    return [this, add = TotalsStep::ReadAll(batch, key, out), names = key.back(), &out](
               Rows rows, const Group* groups) {
      // A name can be new only with its group.
      for (const Row row : rows) {
        if (groups[row].size() == 0 && !columns_->Add(names[row], out)) break;
      }
      add(rows, groups);
    };
  }

  bool Readmit(std::span<const Value> key, Output& out) const override {
    if (key.back().is_text()) return columns_->Add(key.back(), out);
    out.evaluator().Fail("its `name` is no text");
    return false;
  }

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    ValueList cell(key.begin(), key.end());
    cell.push_back(Value::Integer(static_cast<int64_t>(group.size()), out.arena()));
    if (Compute(group, members, evaluator)) {
      cell.push_back(Value::Null());
      for (const Value total : evaluator.totals()) cell.push_back(Spelled(total, out.arena()));
    } else {
      RETURN_IF_ERROR(evaluator.aborted());
      cell.push_back(Value::CopyText(evaluator.cause(), out.arena()));
    }
    return out.Emit({Value::Array(cell, out.arena()), group.position()});
  }

 private:
  const std::shared_ptr<Columns> columns_;
};

// A member has what follows the name in a cell's array.
class RowsOfCells final : public SpreadRows {
 public:
  using SpreadRows::SpreadRows;

  void Add(Group group, Record cell, std::span<const Value> /*inputs*/,
           Output& out) const override {
    const std::span<const Value> rest = cell.value.items().subspan(settings_.row_key.size());
    AddMember(group, rest.front(), out, [&](Buffer& member) {
      for (const Value value : rest.subspan(1)) Pack(value, member);
    });
  }

 private:
  absl::Status Fill(Field& cell, absl::string_view member, Row& row, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const char* at = out.arena().Copy(member).data();
    row.inputs += ToCount(evaluator.Unpack(at)).value_or(0);
    if (const Value cause = evaluator.Unpack(at); cause.is_text()) {
      cell.value = evaluator.Fail(std::string(cause.text()));
    } else {
      evaluator.totals().resize(settings_.totals.calls().size());
      for (Value& total : evaluator.totals()) total = evaluator.Unpack(at);
      cell.value = settings_.value->Eval(row.keys, evaluator).OrNull();
    }
    if (cell.value.failed() && row.cause.empty())
      row.cause = absl::StrCat("for ", Code(cell.name.text()), ", ", evaluator.cause());
    return evaluator.aborted();
  }
};

std::unique_ptr<Operator> NewSpread(const SpreadSettings& settings, const StepContext& context) {
  const auto columns = std::make_shared<Columns>(context);
  const auto group = [&](std::unique_ptr<KeyedStep> step, const StepTraits::Key& key) {
    return NewKeyedOperator(std::move(step), key, {.keeps_key = true}, context);
  };
  if (settings.totals.calls().empty())
    return group(std::make_unique<RowsOfRecords>(settings, columns), settings.row_key);
  return NewChainedOperator(
      group(std::make_unique<Cells>(settings, columns, context), settings.cell_key),
      group(std::make_unique<RowsOfCells>(settings, columns), settings.row_key), context);
}

}  // namespace

std::unique_ptr<StepPlan> BuildSpread(const v1::SpreadStep& step, StepBuilder& builder) {
  GroupKeys keys(step.by(), /*written=*/true, builder);
  ExprPtr name = std::make_unique<CellName>(builder.Key(step.name(), "name"), keys);
  TotalsCompiler compiler(builder, TotalsCompiler::Reach::kGroup);
  for (const Path& path : keys.paths()) compiler.AddKey(path);
  const bool is_total = compiler.HasTotal(step.value());
  ExprPtr value =
      is_total ? compiler.Compile(step.value()) : builder.Expression(step.value(), "value");
  if (step.skip_missing() && !is_total)
    builder.Refuse("`skip_missing` has an effect only if `value` is a total");
  SpreadSettings settings{std::move(keys), std::move(name), std::move(value),
                          compiler.Finish(GapsIf(step.skip_missing())),
                          step.has_fill() ? builder.Constant(step.fill()) : Value::Null()};
  settings.cell_key = PartsOf(settings.keys.parts());
  for (const Expr* part : settings.cell_key)
    settings.cell_parts.push_back(
        std::make_unique<CellPart>(part->code(), settings.cell_parts.size()));
  settings.cell_key.push_back(settings.name.get());
  settings.row_key = PartsOf(is_total ? settings.cell_parts : settings.keys.parts());

  // Each result has the names of all the others.
  builder.ScopeBy({});
  StepTraits& traits = builder.traits();
  traits.gathers = true;
  traits.prefetch_key = is_total ? settings.cell_key : settings.row_key;
  const bool keeps_values = !is_total || settings.totals.shape().has_members;
  traits.state = keeps_values ? StepTraits::State::kPerRecord : StepTraits::State::kPerKey;
  builder.MakeRecords([&step, is_total](Flow& flow) {
    const Shape record = flow.record();
    FollowKeys(step.by(), nullptr, flow);
    flow.Expression(step.name(), record);
    flow.Expression(step.value(), is_total ? flow.record() : record, &record);
    const std::span<const typing::Member> members = flow.shapes().MembersOf(flow.record());
    flow.Become(flow.shapes().ObjectOf({members.begin(), members.end()}, Shape()));
  });
  return PlanOf(std::move(settings), NewSpread);
}

}  // namespace sluice
