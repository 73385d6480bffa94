#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/allocator.h"
#include "base/buffer.h"
#include "expr/total_calls.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "steps/output.h"
#include "store/groups/group.h"

namespace sluice {

// What one call keeps of one key's latest records, to give a result after each. It holds a queue of
// their inputs. A subclass follows the rows as they enter and leave, so that the work for a record
// doesn't grow with the frame's length. The queue is all that it takes to save one.
class Frame {
 public:
  // A length: no record leaves.
  static constexpr uint64_t kEndless = UINT64_MAX;

  // There is one for each key, so they are charged to the current budget.
  static void* operator new(size_t bytes) { return AllocateCharged(bytes); }
  static void operator delete(void* memory) { FreeCharged(memory); }

  virtual ~Frame() = default;

  // These two are as in RunningTotal. The result lives until the next call.
  virtual bool Admits(Group /*group*/, const Value* /*inputs*/, Evaluator& /*evaluator*/) const {
    return true;
  }
  Value Advance(Group group, const Value* inputs, Output& out);

  // About how much memory it takes.
  virtual size_t bytes() const { return kEmptyBytes + queue_.capacity(); }
  absl::string_view saved() const { return {queue_.data() + (front_ - base_), back() - front_}; }
  // Makes a new frame into the one that had saved() those bytes.
  void Load(absl::string_view bytes, Group group, Output& out);

  // The same for a saved state. The frame and the call's share of the group must be new.
  void Save(StateWriter& state) const;
  virtual void Restore(Group group, const TotalCall& call, StateReader& state, Output& out);

 protected:
  // Where a row lies in the queue. Later rows have higher places.
  using Place = uint64_t;
  using Inputs = std::array<Value, 2>;

  struct Row {
    Group group;
    const Value* inputs;
    Place place;
  };

  // A row has `width` inputs.
  Frame(size_t width, uint64_t length) : width_(width), length_(length) {}

  // Comes just before the row is queued. False if an endless frame need not keep it.
  virtual bool Enter(const Row& /*row*/, Output& /*out*/) { return true; }
  // The same for Load().
  virtual void Reenter(const Row& row, Output& out) { Enter(row, out); }
  // For the oldest row.
  virtual void Leave(const Row& /*row*/, Output& /*out*/) {}
  virtual Value Result(Group group, Evaluator& evaluator) = 0;

  uint64_t size() const { return size_; }
  bool is_full() const { return size_ == length_; }
  // The place of the oldest row, and that after the newest.
  Place front() const { return front_; }
  Place back() const { return base_ + queue_.size(); }
  // Reads the row at `place`, and moves on to the next.
  Inputs ReadOn(Place& place, Evaluator& evaluator) const;
  Inputs Read(Place place, Evaluator& evaluator) const { return ReadOn(place, evaluator); }

 private:
  static constexpr size_t kEmptyBytes = 192;

  void Enqueue(const Value* inputs);

  const size_t width_;
  const uint64_t length_;
  uint64_t size_ = 0;
  // Packed inputs. The first byte has the place `base_`, and those before `front_` have left.
  Buffer queue_;
  Place base_ = 0;
  Place front_ = 0;
};

}  // namespace sluice
