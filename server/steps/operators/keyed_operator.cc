#include "steps/operators/keyed_operator.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "expr/path.h"
#include "record/key.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

// For a step that keeps nothing but its groups.
class PlainGroups final : public KeyedOperator {
 public:
  using KeyedOperator::KeyedOperator;

  bool Restart() override {
    ForgetGroups();
    return true;
  }
};

}  // namespace

KeyedOperator::KeyedOperator(std::unique_ptr<const KeyedStep> step,
                             std::span<const Expr* const> key, const Grouping& grouping,
                             const StepContext& context)
    : step_(std::move(step)),
      key_(key),
      grouping_(grouping),
      resources_(context.resources),
      grouper_(
          step_->shape(), [this](Group into, Group other) { step_->Merge(into, other); },
          context.lanes, context.resources) {}

bool KeyedOperator::Read(Input& input, Buffer& key, Output& out) const {
  for (const Expr* part : key_) {
    const Value value = AppendKeyPart(*part, input.record.value, out.evaluator(), key);
    if (value.failed()) return false;
    input.key.push_back(value.OrNull());
  }
  return step_->Read(input.record, input.key, out, input.inputs);
}

absl::Status KeyedOperator::Add(const Input& input, absl::string_view key, Output& out) {
  const Budget::Scope scope(resources_.budget);
  GroupTable& table = grouper_.table(out.lane());
  const auto add = [&] {
    const Evaluator::Scratch label(out.evaluator());
    for (size_t i = 0; i < input.key.size() && grouping_.keeps_key; ++i) Pack(input.key[i], *label);
    return key.empty() && !key_.empty()
               ? table.AddAlone(label->view(), out.morsel(), input.record.position)
               : table.Add(key, label->view(), out.morsel(), input.record.position);
  };
  const Group group = key.empty() && !key_.empty() ? add() : table.FindOrAdd(key, add);
  ++group.size();
  step_->Add(group, input.record, input.inputs, out);
  return table.SpillIfDue();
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

void KeyedOperator::Prefetch(std::span<const Value> records, Output& out) {
  const GroupTable* table = grouper_.FindTable(out.lane());
  if (table == nullptr || !table->is_large()) return;
  const Evaluator::Scratch key(out.evaluator());
  absl::InlinedVector<size_t, 64> hashes;
  for (const Value record : records) {
    key->Clear();
    for (const Expr* part : key_) AppendKey(part->path()->Read(record, out.evaluator()), *key);
    table->PrefetchSlot(hashes.emplace_back(HashOfKey(key->view())));
  }
  for (const size_t hash : hashes) table->PrefetchGroup(hash);
}

absl::Status KeyedOperator::Finish(Output& out) {
  if (grouping_.always_has_group && grouper_.empty()) {
    const Budget::Scope scope(resources_.budget);
    grouper_.table(out.lane()).Add("", "", out.morsel(), 0);
  }
  return grouping_.passes_records || grouping_.is_sorted ? EmitAll(out) : grouper_.Combine();
}

absl::Status KeyedOperator::EmitAll(Output& out) {
  RETURN_IF_ERROR(grouper_.Combine());
  for (size_t part = 0; part < grouper_.parts(); ++part) RETURN_IF_ERROR(EmitPart(part, out));
  grouper_.Clear();
  return absl::OkStatus();
}

absl::Status KeyedOperator::EmitPart(size_t part, Output& out) const {
  Evaluator& evaluator = out.evaluator();
  RETURN_IF_ERROR(grouper_.Visit(part, [&](Group group, Grouper::Members members) {
    const Arena::Scope scope(out.arena());
    ValueList key;
    for (const char* at = group.label().begin(); at != group.label().end();)
      key.push_back(Spelled(evaluator.Unpack(at), out.arena()));
    evaluator.set_group_position(group.position());
    return step_->Emit(group, key, members, out);
  }));
  evaluator.set_group_position(0);
  return absl::OkStatus();
}

std::unique_ptr<Operator> NewKeyedOperator(std::unique_ptr<const KeyedStep> step,
                                           std::span<const Expr* const> key,
                                           const Grouping& grouping, const StepContext& context) {
  if (grouping.is_provisional) return NewProvisionalGroups(std::move(step), key, grouping, context);
  if (grouping.is_sorted) return NewSortedGroups(std::move(step), key, grouping, context);
  if (grouping.matches_any_part) return NewLinkedGroups(std::move(step), key, grouping, context);
  if (!grouping.keeps_only_groups)
    return std::make_unique<KeyedOperator>(std::move(step), key, grouping, context);
  return std::make_unique<PlainGroups>(std::move(step), key, grouping, context);
}

}  // namespace sluice
