#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"

namespace sluice {
namespace v1 {
class Problem;
}

// As v1::ProblemKind, which also gives each one's status code.
enum class ProblemKind : uint8_t {
  kNone,
  kPipeline,
  kInput,
  kRecord,
  kNotFound,
  kOrder,
  kLimit,
  kCheck,
  kDenied
};

// Why a call failed, and where. It travels up the stack inside an absl::Status.
struct Problem {
  // A step's position for a failure that is not about the record at hand. The engine makes it 0.
  static constexpr int64_t kNoRecord = INT64_MIN;

  ProblemKind kind = ProblemKind::kNone;
  std::string message;
  std::string step;
  // As in Row.
  int64_t position = 0;
  uint64_t line = 0;
  uint64_t column = 0;
};

absl::Status Failure(const Problem& problem);
absl::Status Failure(ProblemKind kind, std::string message);

// The problem inside `status`. Its kind is kNone if `status` did not come from Failure().
Problem ProblemOf(const absl::Status& status);

// For a failure whose message quotes a record: adds one that doesn't.
absl::Status WithLoggable(absl::Status status, absl::string_view message);
// That one, or else the failure's own message.
std::string LoggableMessage(const absl::Status& status);

// For the wire. The message is cut to a size that gRPC's trailers can carry.
v1::Problem ToProto(const Problem& problem);

}  // namespace sluice
