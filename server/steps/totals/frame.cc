#include "steps/totals/frame.h"

#include <cstring>

#include "base/prefetch.h"
#include "expr/enums.h"

namespace sluice {

Value Frame::Advance(Group group, const Value* inputs, Output& out) {
  Evaluator& evaluator = out.evaluator();
  if (is_full()) {
    const Place oldest = front_;
    const Inputs leaving = ReadOn(front_, evaluator);
    --size_;
    // Other keys' records come between this one's, so the processor sees no stream here.
    Prefetch(queue_.data() + std::min(front_ - base_ + kCacheLine, queue_.size()));
    Leave({group, leaving.data(), oldest}, out);
  }
  if (Enter({group, inputs, back()}, out) || length_ != kEndless) Enqueue(inputs);
  return Result(group, evaluator);
}

void Frame::Enqueue(const Value* inputs) {
  constexpr size_t kWorthMoving = 128;
  if (const size_t left = front_ - base_; left >= kWorthMoving && 2 * left >= queue_.size()) {
    std::memmove(queue_.data(), queue_.data() + left, queue_.size() - left);
    queue_.Truncate(queue_.size() - left);
    base_ = front_;
  }
  for (size_t i = 0; i < width_; ++i) Pack(inputs[i], queue_);
  ++size_;
}

Frame::Inputs Frame::ReadOn(Place& place, Evaluator& evaluator) const {
  const char* const row = queue_.data() + (place - base_);
  const char* at = row;
  Inputs inputs;
  for (size_t i = 0; i < width_; ++i) inputs[i] = evaluator.Unpack(at);
  place += at - row;
  return inputs;
}

void Frame::Load(absl::string_view bytes, Group group, Output& out) {
  queue_.Append(bytes);
  for (Place next = front_; next != back(); ++size_) {
    const Arena::Scope scope(out.arena());
    const Place place = next;
    Reenter({group, ReadOn(next, out.evaluator()).data(), place}, out);
  }
}

void Frame::Save(StateWriter& state) const {
  for (const char* at = saved().begin(); at != saved().end();) {
    state.BeginItem();
    for (size_t i = 0; i < width_; ++i) state.WritePacked(at);
  }
  state.EndList();
}

void Frame::Restore(Group group, const TotalCall& call, StateReader& state, Output& out) {
  while (state.NextItem()) {
    const Arena::Scope scope(out.arena());
    Inputs inputs;
    for (size_t i = 0; i < width_; ++i) inputs[i] = state.ReadValue();
    Value& last = inputs[width_ - 1];
    if (call.orders()) last = Orderable(last, call.inputs.back()->code(), out.evaluator());
    const bool fits = !is_full() && !last.failed() &&
                      (!call.takes_numbers() || inputs[0].is_number() || inputs[0].is_nullish()) &&
                      Admits(group, inputs.data(), out.evaluator());
    if (!state.Require(fits, "a value that its total can't take")) return;
    Enter({group, inputs.data(), back()}, out);
    Enqueue(inputs.data());
  }
}

}  // namespace sluice
