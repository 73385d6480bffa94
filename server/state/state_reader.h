#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "expr/time/instant.h"
#include "record/arena.h"
#include "record/value.h"
#include "state/saved_state.h"
#include "state/state_tools.h"

namespace sluice {

// Reads what a StateWriter wrote, or what anybody else did: it trusts no byte. Once it has failed,
// its results are stand-ins that are safe to look at, and lists end. So a caller goes on without
// checking, up to where it would rely on something that Require() has tested.
//
// Bytes and values lie in the evaluator's arena, and callers open the scopes.
class StateReader {
 public:
  // No count or position reaches this, so that adding some up can't overflow.
  static constexpr uint64_t kMaxCount = uint64_t{1} << 56;

  // Both must outlive it.
  StateReader(const StateTools& tools, const StateContent& content)
      : tools_(tools), content_(content), left_(content.size()) {}

  const StateTools& tools() const { return tools_; }
  Evaluator& evaluator() const { return tools_.evaluator; }
  Arena& arena() const { return evaluator().arena(); }
  // That of the format in which the state was saved.
  uint32_t version() const { return content_.version(); }
  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  void Fail(absl::Status status) { status_.Update(std::move(status)); }
  // Fails, saying that the state has the `fault`, unless the condition `holds`. Returns ok().
  bool Require(bool holds, absl::string_view fault);

  uint64_t ReadNumber(uint64_t most = kMaxCount);
  bool ReadFlag() { return ReadNumber(1) == 1; }
  int64_t ReadPosition();
  // In the years 0 to 9999.
  Nanos ReadTime();
  absl::string_view ReadBytes();
  // Bytes that are UTF-8.
  std::string ReadText();
  // Nothing in these two is deferred, binary or missing.
  Value ReadValue();
  Value ReadRecord();

  // Whether the list has another item.
  bool NextItem() { return ReadFlag(); }

  // Sets those that were true.
  void ReadFlags(auto& flags) {
    for (size_t next = 0; NextItem(); ++next) {
      next += ReadNumber();
      if (Require(next < flags.size(), "a row that its table lacks")) flags[next] = true;
    }
  }

  // Comes last, and fails unless all was read.
  absl::Status Finish();

 private:
  bool FillBlock();
  uint64_t ReadVarint();
  int64_t ReadSigned(uint64_t most);
  // `depth` is the number of arrays and objects around it.
  Value ReadNested(size_t depth);
  Value ReadJson();
  Value ReadWire();
  Value ReadChanged(size_t depth);
  Value ReadExtended(size_t depth);
  Value ReadEnum();
  Value ReadWireScalar(SavedTag tag);
  Value ReadArray(size_t depth);
  std::span<Field> ReadFields(size_t depth);

  const StateTools& tools_;
  const StateContent& content_;
  // How much is unread, and the start of that.
  uint64_t left_;
  absl::string_view block_;
  size_t next_block_ = 0;
  Arena block_arena_;
  absl::Status status_;
};

}  // namespace sluice
