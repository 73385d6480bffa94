#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/limits.h"
#include "codec/batch.h"
#include "mesh/body_type.h"
#include "mesh/protocol.h"
#include "sluice/v1/report.pb.h"

namespace sluice::mesh {

// Turns one body into batches, and the batches of its results into a body of the same shape.
class BodyCodec {
 public:
  virtual ~BodyCodec() = default;

  virtual v1::Encoding encoding() const = 0;

  // The batch for the next pieces of the body.
  virtual absl::StatusOr<Batch> Read(Pieces pieces, bool is_last) = 0;
  // The next piece of the new body.
  virtual std::string Write(const Batch& results) = 0;
  // Makes a whole body of all those pieces, unless the results don't fit its shape.
  virtual absl::Status Complete(const v1::Report& /*report*/, Pieces& /*body*/) {
    return absl::OkStatus();
  }
};

std::unique_ptr<BodyCodec> NewJsonCodec(const BodyType& type);
// `limits` must outlive it.
std::unique_ptr<BodyCodec> NewGrpcCodec(const BodyType& type, const Limits& limits);

}  // namespace sluice::mesh
