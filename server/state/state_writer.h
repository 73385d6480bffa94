#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "expr/time/instant.h"
#include "record/value.h"
#include "state/saved_state.h"
#include "state/state_tools.h"

namespace sluice {

// Writes a state's content, in the terms of docs/state-format.md. A StateReader has a method for
// each of its own. Once it has failed it writes nothing more, so callers need to look at its
// status() only to stop early.
class StateWriter {
 public:
  // `tools` must outlive it.
  StateWriter(const StateTools& tools, ByteSink sink) : tools_(tools), sink_(std::move(sink)) {}

  const StateTools& tools() const { return tools_; }
  Evaluator& evaluator() const { return tools_.evaluator; }
  const absl::Status& status() const { return status_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }

  void WriteNumber(uint64_t number);
  void WriteFlag(bool flag) { WriteNumber(flag ? 1 : 0); }
  void WritePosition(int64_t position);
  void WriteTime(Nanos time);
  void WriteBytes(absl::string_view bytes);
  // It may be deferred or binary. A missing one is saved as null.
  void WriteValue(Value value);
  // The packed value at `packed`, which it moves past.
  void WritePacked(const char*& packed);
  void WritePacked(absl::string_view packed);

  // One comes before each item of a list, and the other after the last.
  void BeginItem() { WriteFlag(true); }
  void EndList() { WriteFlag(false); }

  // Which elements are true.
  void WriteFlags(const auto& flags) {
    for (size_t i = 0, next = 0; i < flags.size(); ++i) {
      if (!flags[i]) continue;
      BeginItem();
      WriteNumber(i - std::exchange(next, i + 1));
    }
    EndList();
  }

  // What another writer has written.
  void WriteContent(const StateContent& content);

  // Comes last.
  absl::Status Finish();

 private:
  void WriteTag(SavedTag tag) { WriteNumber(static_cast<uint8_t>(tag)); }
  void WriteRaw(absl::string_view bytes);
  void Drain();
  // False unless `source` is bytes of a protobuf message.
  bool TryWriteWire(SavedTag tag, SourceBytes source);
  void WriteDecoded(Value value);

  const StateTools& tools_;
  const ByteSink sink_;
  Buffer block_;
  absl::Status status_;
};

// Fills and seals `content` with what `write` writes.
absl::Status WriteInto(StateContent& content, const StateTools& tools,
                       absl::FunctionRef<absl::Status(StateWriter&)> write);

}  // namespace sluice
