// What the server and a script worker say to each other. The server trusts none of the answers.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace sluice::script {

// The descriptors that a worker starts with: a socket to the server, and the memory of a Board.
inline constexpr int kChannel = 3;
inline constexpr int kBoardFile = 4;

// How many lines a script may log for one record.
inline constexpr size_t kMaxLogs = 100;

enum class Type : uint32_t {
  // From the server.
  kCheck,   // The text is code. Answered by kReady, or by kWrong with the offset, a space and the
            // cause.
  kOpen,    // The text is code, and the number the depth limit. Starts a fresh scope.
  kParams,  // The text is a batch of one record. Evaluates the code: kReady or kWrong.
  kFilter,  // The text is a batch, and the number its first `idx`. Each record gets an answer.
  kEach,    // The same.
  kClose,   // Ends the scope.

  // From the worker, which numbers them from 0.
  kReady,  // Also when it has started and is confined.
  kWrong,
  kKeep,
  kDrop,
  kUndefined,  // A drop too.
  kResult,
  kError,
  kLog,  // Before the answer for the record that logged it.
};

// Followed by `size` bytes of text.
struct Header {
  Type type;
  uint32_t size;
  uint64_t number;
};

// Memory that both sides see, and that outlives a worker that is killed.
struct Board {
  // Changes with each record, and is 0 while the worker waits for the server.
  std::atomic<uint64_t> ticket;
  // Answers that are not sent yet.
  std::atomic<uint32_t> unsent_size;
  std::array<char, size_t{128} * 1024> unsent;
};

}  // namespace sluice::script
