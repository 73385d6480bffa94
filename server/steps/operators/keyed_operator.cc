#include "steps/operators/keyed_operator.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "record/key.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

class PlainGroups final : public KeyedOperator {
 public:
  using KeyedOperator::KeyedOperator;

  bool has_kernel() const override { return step().has_kernel(); }
  bool Restart() override {
    if (grouping().keeps_only_groups) ForgetGroups();
    return grouping().keeps_only_groups;
  }
};

}  // namespace

bool KeyedInput::Read(const KeyedStep& step, std::span<const Expr* const> parts, Buffer& bytes,
                      Output& out) {
  for (const Expr* part : parts) {
    const Value value = AppendKeyPart(*part, record.value, out.evaluator(), bytes);
    if (value.failed()) return false;
    key.push_back(value.OrNull());
  }
  return step.Read(record, key, out, inputs);
}

KeyedOperator::KeyedOperator(std::unique_ptr<const KeyedStep> step,
                             std::span<const Expr* const> key, Grouping grouping,
                             const StepContext& context)
    : step_(std::move(step)),
      key_(key),
      grouping_(std::move(grouping)),
      resources_(context.resources),
      grouper_(
          step_->shape(), [this](Group into, Group other) { step_->Merge(into, other); },
          context.lanes, context.resources) {}

[[gnu::always_inline]] inline Group KeyedOperator::GroupOf(std::span<const Value> parts,
                                                           absl::string_view key, int64_t position,
                                                           Output& out) {
  GroupTable& table = grouper_.table(out.lane());
  const bool is_alone = key.empty() && !key_.empty();
  const auto add = [&] {
    const Evaluator::Scratch label(out.evaluator());
    for (size_t i = 0; i < parts.size() && grouping_.keeps_key; ++i) Pack(parts[i], *label);
    return is_alone ? table.AddAlone(label->view(), out.morsel(), position)
                    : table.Add(key, label->view(), out.morsel(), position);
  };
  return is_alone ? add() : table.FindOrAdd(key, HashOfKey(key), add);
}

absl::Status KeyedOperator::Add(const Input& input, absl::string_view key, Output& out) {
  const Budget::Scope scope(resources_.budget);
  const Group group = GroupOf(input.key, key, input.record.position, out);
  ++group.size();
  step_->Add(group, input.record, input.inputs, out);
  return grouper_.table(out.lane()).SpillIfDue();
}

absl::Status KeyedOperator::Push(Record record, Output& out) {
  Input input;
  input.record = record;
  const Evaluator::Scratch key(out.evaluator());
  if (!Read(input, *key, out)) return out.Reject(record);
  if (grouping_.blanks_differ && std::ranges::any_of(input.key, IsBlank)) key->Clear();
  RETURN_IF_ERROR(Add(input, key->view(), out));
  return grouping_.passes_records ? out.Replace(record, record.value) : absl::OkStatus();
}

KeyedStep::AddAll KeyedStep::ReadAll(RowBatch& batch, std::span<const Column> key,
                                     Output& out) const {
  const Column records = batch.RecordsToStore();
  ValueList parts(key.size());
  ValueList own;
  auto* const inputs = reinterpret_cast<std::span<const Value>*>(
      out.arena().Allocate(batch.columns().size * sizeof(std::span<const Value>)));
  batch.ForEach([&](Row row) {
    for (size_t i = 0; i < key.size(); ++i) parts[i] = key[i][row].OrNull();
    own.clear();
    if (!Read({records[row], batch.PositionOf(row)}, parts, out, own)) return Value::Error();
    auto* const kept = reinterpret_cast<Value*>(out.arena().Allocate(own.size() * sizeof(Value)));
    inputs[row] = {kept, std::ranges::copy(own, kept).out};
    return Value();
  });
  return [this, &batch, records, inputs, &out](Rows rows, const Group* groups) {
    for (const Row row : rows) {
      ++groups[row].size();
      Add(groups[row], {records[row], batch.PositionOf(row)}, inputs[row], out);
    }
  };
}

RowBatch::Commit KeyedOperator::Rehearse(RowBatch& batch, Output& out) {
  std::vector<Column> key;
  for (const Expr* part : key_) {
    const Column values = key.emplace_back(part->ComputeAll(batch.rows(), out.evaluator()));
    // Encoding any other value can't fail.
    batch.FlagWhere([&, most = out.evaluator().limits().max_record / 32 / key_.size()](Row row) {
      const Value value = values[row];
      return value.failed() || value.has_unreadable() ||
             (!value.is_binary() && value.json_size() > most);
    });
    if (grouping_.blanks_differ) batch.FlagWhere([&](Row row) { return IsBlank(values[row]); });
  }
  KeyedStep::AddAll add = step_->ReadAll(batch, key, out);
  auto* const groups =
      reinterpret_cast<Group*>(out.arena().Allocate(batch.columns().size * sizeof(Group)));
  return [this, key = std::move(key), add = std::move(add), groups, &batch, &out](Rows rows) {
    const Budget::Scope scope(resources_.budget);
    const Arena::Scope arena_scope(out.arena());
    GroupTable& table = grouper_.table(out.lane());
    const bool recalls = key.size() <= RecentGroups::Spelling::kMostParts &&
                         table.recent().Fit(table.groups().size());
    const Rows unknown = recalls ? RecallGroups(key, rows, table, groups, out.arena()) : rows;
    FindGroups(key, unknown, batch, groups, out);
    for (const Row row : recalls ? unknown : Rows()) {
      if (RecentGroups::Spelling spelling; spelling.Read(key, row))
        table.recent().Add(spelling, groups[row].data());
    }
    for (const Row row : table.is_large() ? rows : Rows()) groups[row].PrefetchParts();
    add(rows, groups);
    RETURN_IF_ERROR(out.evaluator().aborted());
    return table.SpillIfDue();
  };
}

Rows KeyedOperator::RecallGroups(std::span<const Column> key, Rows rows, GroupTable& table,
                                 Group* groups, Arena& arena) {
  const auto recall = [&](std::span<const Column> parts) __attribute__((always_inline)) {
    return RowsWhere(rows, arena, [&](Row row) {
      RecentGroups::Spelling spelling;
      groups[row] =
          table.GroupAt(spelling.Read(parts, row) ? table.recent().Find(spelling) : nullptr);
      return groups[row].data() == nullptr;
    });
  };
  return key.size() == 1 ? recall(std::array{key.front()}) : recall(key);
}

void KeyedOperator::FindGroups(std::span<const Column> key, Rows rows, const RowBatch& batch,
                               Group* groups, Output& out) {
  constexpr size_t kRowsAtOnce = 32;
  GroupTable& table = grouper_.table(out.lane());
  const Evaluator::Scratch bytes(out.evaluator());
  const Evaluator::Scratch label(out.evaluator());
  std::array<size_t, kRowsAtOnce> hashes;
  std::array<size_t, kRowsAtOnce + 1> starts{};
  const auto key_of = [&](size_t i) {
    return absl::string_view(bytes->data() + starts[i], starts[i + 1] - starts[i]);
  };
  for (size_t first = 0; first < rows.size(); first += kRowsAtOnce) {
    const Rows some = rows.subspan(first, std::min(kRowsAtOnce, rows.size() - first));
    bytes->Clear();
    for (size_t i = 0; i < some.size(); ++i) {
      for (const Column& part : key) AppendKey(part[some[i]], *bytes);
      starts[i + 1] = bytes->size();
    }
    for (size_t i = 0; i < some.size(); ++i) table.PrefetchSlot(hashes[i] = HashOfKey(key_of(i)));
    for (size_t i = 0; i < some.size(); ++i)
      groups[some[i]] = table.GroupAt(table.PrefetchGroup(hashes[i]));
    for (size_t i = 0; i < some.size(); ++i) {
      if (const Group likely = groups[some[i]];
          likely.data() != nullptr && SameBytes(likely.key(), key_of(i)))
        continue;
      groups[some[i]] = table.FindOrAdd(key_of(i), hashes[i], [&] {
        label->Clear();
        for (const Column& part : grouping_.keeps_key ? key : std::span<Column>())
          Pack(part[some[i]].OrNull(), *label);
        return table.Add(key_of(i), label->view(), out.morsel(), batch.PositionOf(some[i]));
      });
    }
  }
}

void KeyedOperator::Prefetch(std::span<const Value> records, Output& out) {
  const GroupTable* table = grouper_.FindTable(out.lane());
  if (table != nullptr && table->is_large()) PrefetchKeys(key_, records, out.evaluator(), *table);
}

absl::Status KeyedOperator::Finish(Output& out) {
  if (grouping_.always_has_group && grouper_.empty()) {
    const Budget::Scope scope(resources_.budget);
    grouper_.table(out.lane()).Add("", "", out.morsel(), 0);
  }
  return grouping_.passes_records || grouping_.is_sorted ? EmitAll(out) : grouper_.Combine();
}

absl::Status KeyedOperator::EmitAll(Output& out) {
  return grouper_.Drain(
      [&](Group group, Grouper::Members members) { return Emit(group, members, out); });
}

absl::Status KeyedOperator::EmitPart(size_t part, Output& out) const {
  return grouper_.Visit(
      part, [&](Group group, Grouper::Members members) { return Emit(group, members, out); });
}

absl::Status KeyedOperator::Emit(Group group, Grouper::Members members, Output& out) const {
  Evaluator& evaluator = out.evaluator();
  const Arena::Scope scope(out.arena());
  ValueList key;
  for (const char* at = group.label().begin(); at != group.label().end();)
    key.push_back(Spelled(evaluator.Unpack(at), out.arena()));
  evaluator.set_group({group.position()});
  absl::Status status = step_->Emit(group, key, members, out);
  evaluator.set_group({});
  return status;
}

absl::Status KeyedOperator::PreviewTotals(const StateTools& tools, Output& out) {
  if (!grouping_.passes_records || step_->shape().has_members) return absl::OkStatus();
  StateContent content(tools.resources);
  RETURN_IF_ERROR(UnloadInto(content, tools, out));
  RETURN_IF_ERROR(RestoreFrom(content, tools, out));
  // A total that has no result yet may have one at the end.
  if (absl::Status status = Finish(out); ProblemOf(status).kind != ProblemKind::kRecord)
    RETURN_IF_ERROR(status);
  return RestoreFrom(content, tools, out);
}

absl::Status KeyedOperator::Unload(StateWriter& state, Output& /*out*/) {
  step_->SaveShared(state);
  RETURN_IF_ERROR(grouper_.Drain([&](Group group, Grouper::Members members) {
    state.BeginItem();
    return archive().Save(group, group.label().data(), members, state);
  }));
  state.EndList();
  return state.status();
}

absl::Status KeyedOperator::Restore(StateReader& state, Output& out) {
  const auto place = [&](std::span<const Value> parts, int64_t position) -> absl::StatusOr<Group> {
    RETURN_IF_ERROR(grouper_.table(out.lane()).SpillIfDue());
    const Evaluator::Scratch key(out.evaluator());
    for (const Value part : parts) AppendKey(part, *key);
    if (grouping_.blanks_differ && std::ranges::any_of(parts, IsBlank)) key->Clear();
    return GroupOf(parts, key->view(), position, out);
  };
  step_->RestoreShared(state, out);
  while (state.NextItem()) {
    ASSIGN_OR_RETURN(const uint64_t size, archive().Restore(state, place, out));
    if (!grouping_.passes_records) CountRestored(size);
  }
  return state.status();
}

std::unique_ptr<Operator> NewKeyedOperator(std::unique_ptr<const KeyedStep> step,
                                           std::span<const Expr* const> key,
                                           const Grouping& grouping, const StepContext& context) {
  if (grouping.window) return NewWindowOperator(std::move(step), key, grouping, context);
  if (grouping.is_provisional) return NewProvisionalGroups(std::move(step), key, grouping, context);
  if (grouping.is_sorted) return NewSortedGroups(std::move(step), key, grouping, context);
  if (grouping.matches_any_part) return NewLinkedGroups(std::move(step), key, grouping, context);
  return std::make_unique<PlainGroups>(std::move(step), key, grouping, context);
}

}  // namespace sluice
