#include "absl/strings/cord.h"
#include "connection.h"

namespace sluice::client {
namespace {

constexpr absl::string_view kProblemUrl = "type.googleapis.com/sluice.v1.Problem";

}  // namespace

absl::Status FromGrpc(const grpc::Status& status) {
  absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  if (v1::RichStatus rich; !status.ok() && rich.ParseFromString(status.error_details())) {
    for (const auto& detail : rich.details())
      result.SetPayload(detail.type_url(), absl::Cord(detail.value()));
  }
  return result;
}

std::optional<v1::Problem> ProblemOf(const absl::Status& status) {
  const auto payload = status.GetPayload(kProblemUrl);
  v1::Problem problem;
  if (!payload || !problem.ParseFromString(std::string(*payload))) return std::nullopt;
  return problem;
}

}  // namespace sluice::client
