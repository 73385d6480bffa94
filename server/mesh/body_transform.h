#pragma once

#include <memory>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/budget.h"
#include "base/cancellation.h"
#include "engine/catalogue/engine.h"
#include "engine/session/session.h"
#include "mesh/body_codec.h"
#include "mesh/body_type.h"
#include "mesh/gunzip.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// One body as one data set. It works while the body arrives, but holds the new one back until all
// has succeeded. Used by one thread at a time; after a failure it can only be destroyed.
class BodyTransform {
 public:
  struct Result {
    // It counts toward --memory while the transform lives.
    Pieces body;
    // None if the body unpacked to nothing.
    std::optional<v1::Report> report;
  };

  BodyTransform(Engine& engine, const Cancellation& cancellation, const BodyType& type);

  // Must come first.
  absl::Status Start(v1::Job job);
  absl::Status Add(Pieces pieces);
  // Runs all that is queued, before a wait for more.
  absl::Status Settle() { return session_.Settle(); }
  absl::StatusOr<Result> Finish(Pieces last);

 private:
  absl::Status Queue(Pieces pieces, bool is_last);
  absl::StatusOr<Pieces> Unpack(const Pieces& pieces, bool is_last);
  absl::Status Keep(const Batch& results);

  const Limits& limits_;
  const Budget budget_;
  std::optional<Gunzip> gunzip_;
  const std::unique_ptr<BodyCodec> codec_;
  bool has_content_ = false;
  Pieces new_body_;
  Charge new_body_charge_{budget_};
  Session session_;
};

}  // namespace sluice::mesh
