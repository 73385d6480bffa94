#include "base/problem.h"

#include <algorithm>
#include <utility>

#include "absl/strings/cord.h"
#include "base/wording.h"
#include "sluice/v1/problem.pb.h"

namespace sluice {
namespace {

constexpr absl::string_view kPayload = "sluice.v1.Problem";
constexpr absl::string_view kLoggablePayload = "sluice.Loggable";

// gRPC drops trailers past 8 KiB in all. The message is in them three times: twice in the details,
// and once percent-encoded, which can triple it.
constexpr size_t kMaxMessageBytes = 900;

absl::StatusCode CodeOf(ProblemKind kind) {
  switch (kind) {
    case ProblemKind::kPipeline:
    case ProblemKind::kInput:
    case ProblemKind::kRecord:
      return absl::StatusCode::kInvalidArgument;
    case ProblemKind::kNotFound:
      return absl::StatusCode::kNotFound;
    case ProblemKind::kOrder:
    case ProblemKind::kCheck:
      return absl::StatusCode::kFailedPrecondition;
    case ProblemKind::kLimit:
      return absl::StatusCode::kResourceExhausted;
    case ProblemKind::kDenied:
      return absl::StatusCode::kPermissionDenied;
    case ProblemKind::kNone:
      break;
  }
  return absl::StatusCode::kInternal;
}

}  // namespace

absl::Status Failure(const Problem& problem) {
  v1::Problem proto = ToProto(problem);
  proto.set_position(problem.position);
  absl::Status status(CodeOf(problem.kind), proto.message());
  status.SetPayload(kPayload, absl::Cord(absl::string_view(proto.SerializeAsString())));
  return status;
}

absl::Status Failure(ProblemKind kind, std::string message) {
  return Failure({.kind = kind, .message = std::move(message)});
}

Problem ProblemOf(const absl::Status& status) {
  v1::Problem proto;
  if (const auto payload = status.GetPayload(kPayload))
    proto.ParseFromString(std::string(*payload));
  return {.kind = static_cast<ProblemKind>(proto.kind()),
          .message = std::string(status.message()),
          .step = proto.step(),
          .position = static_cast<int64_t>(proto.position()),
          .line = proto.line(),
          .column = proto.column()};
}

absl::Status WithLoggable(absl::Status status, absl::string_view message) {
  status.SetPayload(kLoggablePayload, absl::Cord(message));
  return status;
}

std::string LoggableMessage(const absl::Status& status) {
  return std::string(status.GetPayload(kLoggablePayload).value_or(absl::Cord(status.message())));
}

v1::Problem ToProto(const Problem& problem) {
  v1::Problem proto;
  proto.set_kind(static_cast<v1::ProblemKind>(problem.kind));
  proto.set_message(Shorten(problem.message, kMaxMessageBytes));
  proto.set_step(Shorten(problem.step, 100));
  proto.set_position(std::max<int64_t>(problem.position, 0));
  proto.set_line(problem.line);
  proto.set_column(problem.column);
  return proto;
}

}  // namespace sluice
