#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "engine/plan.h"
#include "engine/shard.h"
#include "record/batch_writer.h"
#include "record/chunk.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The outputs of one data set: encodes their records, and decides what becomes of record errors.
class Results {
 public:
  // Blocks while the caller isn't reading.
  using Sender = std::function<absl::Status(v1::Batch)>;

  // `shard` is null unless the job has one.
  Results(const Plan& plan, v1::Encoding encoding, Sender send, Shard* shard);

  // OutputId::kNone is the main output.
  absl::Status Add(OutputId output, Row row, Evaluator& evaluator);
  absl::Status AddJson(absl::string_view json, int64_t position, Evaluator& evaluator);

  // These set a record aside, or return the failure that it is.
  absl::Status Reject(const std::string& step, Row row, absl::string_view cause, Arena& arena);
  absl::Status Reject(const BadRecord& bad, int64_t position, Arena& arena);

  // Sends the batches that are not full yet.
  absl::Status SendAll();

  void FillIn(v1::Report& report) const;

 private:
  struct Channel {
    BatchWriter writer;
    uint64_t records = 0;
  };

  absl::Status AddReject(const std::string& step, int64_t position, absl::string_view cause,
                         Field what, Arena& arena);
  // Counts the record that the channel's writer has just taken.
  absl::Status Added(Channel& channel, int64_t position, absl::string_view key = "");
  absl::Status SendClosed(Channel& channel);
  bool is_muted() const { return shard_ != nullptr && shard_->is_muted(); }

  const Plan& plan_;
  Shard* shard_;
  // kNone unless record errors are set aside.
  OutputId rejects_;
  Sender send_;
  std::vector<Channel> channels_;
  uint64_t rejected_input_ = 0;
  uint64_t rejected_output_ = 0;
};

// "orders.json, line 3, column 7: …".
Problem DescribeBadRecord(const BadRecord& bad, int64_t position);

}  // namespace sluice
