#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/catalogue/catalogue.h"
#include "mesh/body_type.h"
#include "mesh/headers.h"
#include "mesh/protocol.h"
#include "sluice/v1/call.pb.h"

namespace sluice::mesh {

// The gRPC metadata of a call, which Envoy's configuration writes and no HTTP client can.
using Metadata = std::vector<std::pair<absl::string_view, absl::string_view>>;

// Which pipelines the operator has put on an HTTP request and its response.
class Route {
 public:
  struct Task {
    v1::Job job;
    BodyType body_type;
  };

  static absl::StatusOr<Route> FromMetadata(const Metadata& metadata);

  // Empty if that direction has none.
  const std::string& pipeline(Direction direction) const {
    return direction == Direction::kRequest ? request_pipeline_ : response_pipeline_;
  }
  bool Transforms(Direction direction) const { return !pipeline(direction).empty(); }

  // Keeps its path, and the values of the headers that fill parameters.
  void ReadRequest(const Headers& request);

  // What to run on the body that has those headers, in a direction that it transforms.
  absl::StatusOr<Task> TaskFor(Direction direction, const Headers& headers,
                               const Snapshot& snapshot) const;

  // The request's headers that fill parameters of the response's pipeline, or would if they were
  // there. Without such as `:path`, which are part of any cache's key.
  std::vector<std::string> HeadersThatShapeResponse(const Snapshot& snapshot) const;

 private:
  struct Param {
    // In lower case, as all keys of metadata are.
    std::string name;
    std::string header;
    std::optional<std::string> value;
  };

  absl::Status Set(absl::string_view key, absl::string_view value);
  bool MayDeclare(Direction direction, const Param& param, const Snapshot& snapshot) const;
  static absl::Status Give(const Param& param, const Plan& plan, v1::Job& job);

  std::string request_pipeline_;
  std::string response_pipeline_;
  std::vector<Param> params_;
  std::string path_;
  bool has_read_request_ = false;
};

}  // namespace sluice::mesh
