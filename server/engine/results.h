#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "codec/batch.h"
#include "engine/job_types.h"
#include "engine/plan.h"
#include "engine/result_writer.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The outputs of one data set. It gathers their pieces into batches, and counts them. Used by one
// thread at a time.
class Results {
 public:
  // Gets a batch and the number of its records. Blocks while the caller isn't reading.
  using Sender = std::function<absl::Status(Batch, uint64_t)>;

  // `rejects` is kNone unless record errors are set aside.
  Results(const Plan& plan, const JobTypes& types, v1::Encoding encoding, OutputId rejects,
          Sender send);

  // For the records that come next.
  ResultWriter& writer() { return writer_; }
  // For those that another writer, with the same settings, has encoded.
  absl::Status Append(EncodedPiece& piece);

  // Sends the batches that are not full yet.
  absl::Status SendAll();

  // After the last record.
  absl::Status WarnOfLostFields(v1::Report& report);
  void FillIn(v1::Report& report) const;

 private:
  struct Channel {
    // The next batch.
    std::vector<Buffer> content;
    size_t bytes = 0;
    uint64_t unsent = 0;

    uint64_t records = 0;
  };

  absl::Status Take(EncodedPiece& piece);
  absl::Status Send(size_t output);

  const Plan& plan_;
  const std::vector<OutputFormat> formats_;  // By OutputId.
  const Sender send_;
  ResultWriter writer_;
  std::vector<Channel> channels_;  // By OutputId.
  uint64_t rejected_input_ = 0;
  uint64_t rejected_output_ = 0;
  LostFields lost_;
};

}  // namespace sluice
