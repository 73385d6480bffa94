#include "steps/operators/group_archive.h"

#include <algorithm>
#include <optional>

#include "base/status_macros.h"
#include "steps/operators/quiet_output.h"
#include "steps/totals/totals.h"
#include "store/row_keys.h"

namespace sluice {

void GroupArchive::WriteArrival(uint64_t arrival, StateWriter& state) const {
  if (layout_.has_arrivals) state.WriteNumber(arrival);
}

void GroupArchive::ReadArrival(uint64_t least, StateReader& state) const {
  if (layout_.has_arrivals)
    state.evaluator().observations().set_morsel(std::max(least, state.ReadNumber()));
}

absl::Status GroupArchive::Save(Group group, const char* packed_key, KeyedStep::Members members,
                                StateWriter& state) const {
  state.WritePosition(group.position());
  state.WriteNumber(group.size());
  for (size_t i = 0; i < key_.size() && layout_.keeps_key; ++i) state.WritePacked(packed_key);
  if (const Totals* totals = step_.totals()) {
    RETURN_IF_ERROR(SaveTotals(*totals, group, members, state));
  } else {
    RETURN_IF_ERROR(step_.VisitKept(group, members, state.evaluator(), [&](const KeptRecord& kept) {
      state.BeginItem();
      WriteArrival(kept.morsel, state);
      state.WritePosition(kept.position);
      state.WritePacked(kept.packed);
      return state.status();
    }));
  }
  state.EndList();
  if (step_.totals() == nullptr && !step_.keeps_inputs()) state.WriteNumber(step_.NoteOn(group));
  return state.status();
}

absl::Status GroupArchive::SaveTotals(const Totals& totals, Group group, KeyedStep::Members members,
                                      StateWriter& state) const {
  for (const Totals::Part& part : totals.parts()) {
    WriteArrival(part.accumulator->DecidingMorsel(group), state);
    part.accumulator->Save(group, state);
  }
  return members([&](absl::string_view member, uint64_t morsel) {
    const char* at = member.data();
    const uint64_t number = ReadVarint(at);
    state.BeginItem();
    WriteArrival(morsel, state);
    state.WriteNumber(number);
    totals.parts()[number].accumulator->SaveMember(member.substr(at - member.data()), state);
    return state.status();
  });
}

absl::StatusOr<uint64_t> GroupArchive::Restore(StateReader& state, Placer place,
                                               Output& out) const {
  const Arena::Scope scope(out.arena());
  Head head{state.ReadPosition(), state.ReadNumber()};
  while (layout_.keeps_key && head.key.size() < key_.size()) head.key.push_back(state.ReadValue());
  if (!state.Require(head.size > 0, "an empty group")) return state.status();
  const Totals* totals = step_.totals();
  RETURN_IF_ERROR(totals != nullptr      ? RestoreTotals(*totals, head, state, place, out)
                  : step_.keeps_inputs() ? RestoreInputs(head, state, place, out)
                                         : RestoreRecords(head, state, place, out));
  return head.size;
}

absl::Status GroupArchive::RestoreTotals(const Totals& totals, const Head& head, StateReader& state,
                                         Placer place, Output& out) const {
  if (!step_.Readmit(head.key, out)) return QuietOutput::Refusal(out.evaluator());
  const uint64_t first = out.morsel();
  ASSIGN_OR_RETURN(const Group group, place(head.key, head.position));
  if (!state.Require(group.size() == 0, "a repeated group")) return state.status();
  for (const Totals::Part& part : totals.parts()) {
    ReadArrival(first, state);
    part.accumulator->Restore(group, state, out);
  }
  group.size() = head.size;

  out.observations().set_morsel(first);
  while (state.NextItem()) {
    const Arena::Scope scope(out.arena());
    ReadArrival(out.morsel(), state);
    const uint64_t number = state.ReadNumber();
    if (!state.Require(number < totals.parts().size(), "a total that the step lacks")) break;
    ASSIGN_OR_RETURN(const Group fragment, place(head.key, head.position));
    totals.parts()[number].accumulator->RestoreMember(fragment, state, out);
  }
  return state.status();
}

absl::Status GroupArchive::RestoreInputs(const Head& head, StateReader& state, Placer place,
                                         Output& out) const {
  ASSIGN_OR_RETURN(const Group group, place(head.key, head.position));
  if (!state.Require(group.size() == 0, "a repeated group")) return state.status();
  group.size() = head.size;
  while (state.NextItem()) {
    const Arena::Scope scope(out.arena());
    ReadArrival(out.morsel(), state);
    const int64_t position = state.ReadPosition();
    const Value input = state.ReadValue();
    ASSIGN_OR_RETURN(const Group fragment, place(head.key, head.position));
    step_.Add(fragment, {Value(), position}, {&input, 1}, out);
  }
  return state.status();
}

absl::Status GroupArchive::RestoreRecords(Head& head, StateReader& state, Placer place,
                                          Output& out) const {
  Evaluator& evaluator = out.evaluator();
  // A step with members keeps all its records, and any other step one.
  const uint64_t kept = step_.shape().has_members ? head.size : 1;
  for (uint64_t count = 0; count < kept && state.Require(state.NextItem(), "too few records");) {
    // The key may point into the first record.
    std::optional<Arena::Scope> scope;
    if (count > 0) scope.emplace(out.arena());
    ReadArrival(out.morsel(), state);
    const int64_t position = state.ReadPosition();
    const Record record{state.ReadRecord(), position};
    RETURN_IF_ERROR(state.status());
    while (head.key.size() < key_.size()) {
      const Evaluator::Scratch unused(evaluator);
      const Value part = AppendKeyPart(*key_[head.key.size()], record.value, evaluator, *unused);
      if (part.failed()) return QuietOutput::Refusal(evaluator);
      head.key.push_back(part.OrNull());
    }
    ValueList inputs;
    if (!step_.Read(record, head.key, out, inputs)) return QuietOutput::Refusal(evaluator);
    ASSIGN_OR_RETURN(const Group group, place(head.key, head.position));
    if (!state.Require(count > 0 || group.size() == 0, "a repeated group")) break;
    ++group.size();
    step_.Add(group, record, inputs, out);
    if (++count < kept) continue;
    group.size() += head.size - kept;
    state.Require(!state.NextItem(), "too many records");
    if (state.version() > 1) step_.AddNote(group, state.ReadNumber());
  }
  return state.status();
}

}  // namespace sluice
