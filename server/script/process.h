#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "script/protocol.h"

namespace sluice::script {

struct Answer {
  Type type;
  absl::string_view text;
};

// A running worker, and the channel to it. One thread talks to it, while another may watch it.
class Process {
 public:
  // Its first answer says whether it is ready.
  static absl::StatusOr<std::unique_ptr<Process>> Spawn(const Limits& limits);
  // Kills it, and waits.
  ~Process();

  // Never waits for the worker to be read: what it sends meanwhile is kept for Receive().
  void Send(Type type, uint64_t number, absl::string_view text);
  // The next answer, valid until the next call. Nothing once the worker is dead and all that it had
  // answered has been returned.
  std::optional<Answer> Receive();
  // Whether Receive() has returned anything yet. The first answer is its greeting.
  bool has_greeted() const { return answers_ > 0; }
  // Whether it has begun to answer, or is dead.
  bool HasNews() const;
  // Whether it lives, and has nothing to say.
  bool IsQuiet() const;
  // After Receive() gave nothing. If the script is to blame, it completes "the script …". If not,
  // it is the status that the call fails with.
  absl::StatusOr<std::string> CauseOfDeath();

  // These are for the watching thread.
  uint64_t ticket() const { return board_->ticket.load(std::memory_order_relaxed); }
  // The resident memory that is its own.
  size_t Memory() const;
  // The first `cause` is what CauseOfDeath() gives.
  void Kill(absl::StatusOr<std::string> cause);

 private:
  explicit Process(size_t max_answer) : max_answer_(max_answer) {}

  void ReadSome();
  std::optional<Header> HeaderAtFront() const;

  const size_t max_answer_;
  pid_t pid_ = -1;
  int channel_ = -1;
  const Board* board_ = nullptr;
  std::string received_;
  size_t taken_ = 0;
  uint64_t answers_ = 0;
  bool hung_up_ = false;
  bool board_read_ = false;

  mutable std::mutex mutex_;
  std::optional<absl::StatusOr<std::string>> cause_;
};

}  // namespace sluice::script
