#include "steps/operators/operator.h"

#include "base/status_macros.h"

namespace sluice {

absl::Status UnloadingOperator::Save(StateWriter& state, Output& out) {
  StateContent content(state.tools().resources);
  RETURN_IF_ERROR(UnloadInto(content, state.tools(), out));
  state.WriteContent(content);
  RETURN_IF_ERROR(state.status());
  return RestoreFrom(content, state.tools(), out);
}

absl::Status UnloadingOperator::UnloadInto(StateContent& content, const StateTools& tools,
                                           Output& out) {
  return WriteInto(content, tools, [&](StateWriter& state) { return Unload(state, out); });
}

absl::Status UnloadingOperator::RestoreFrom(const StateContent& content, const StateTools& tools,
                                            Output& out) {
  restored_inputs_ = 0;
  StateReader state(tools, content);
  RETURN_IF_ERROR(Restore(state, out));
  return state.Finish();
}

absl::Status UnloadingOperator::WriteRecord(int64_t position, absl::string_view packed,
                                            StateWriter& state) {
  state.BeginItem();
  state.WritePosition(position);
  state.WritePacked(packed);
  return state.status();
}

absl::Status UnloadingOperator::Replay(StateReader& state, Output& out) {
  for (; state.NextItem(); CountRestored(1)) {
    const Arena::Scope scope(out.arena());
    const int64_t position = state.ReadPosition();
    const Value record = state.ReadRecord();
    RETURN_IF_ERROR(state.status());
    out.observations().set_position(position);
    RETURN_IF_ERROR(Push({record, position}, out));
  }
  return state.status();
}

}  // namespace sluice
