#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "codec/batch.h"
#include "engine/catalogue/job.h"
#include "engine/output/output_files.h"
#include "engine/output/result_writer.h"
#include "files/assembler.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The outputs of one data set. It gathers their pieces into batches, and counts them. Used by one
// thread at a time.
class Results {
 public:
  // Gets a batch and the number of its records. Blocks while the caller isn't reading.
  using Sender = std::function<absl::Status(Batch, uint64_t)>;

  struct Settings {
    v1::Encoding encoding;
    const v1::Job& request;
    // kNone unless record errors are set aside.
    OutputId rejects;
    // They have encodings of their own.
    const OutputFiles& files;
  };

  // `job` must outlive it. What waits for a header draws on `resources`.
  Results(const BoundJob& job, const Settings& settings, const Resources& resources, Sender send);

  // Comes before the first record of the main input, which `decoder` has read.
  void BeginInput(const Decoder& decoder);

  // For the records that come next.
  ResultWriter& writer() { return writer_; }
  // For those that another writer, with the same settings, has encoded.
  absl::Status Append(EncodedPiece& piece);

  // Sends the batches that are not full yet.
  absl::Status SendAll();

  // For an `encoding` that was not known at first. The main output must have had no record.
  void Reopen(const JobTypes& types, const Settings& settings, const Resources& resources);

  // These come after the last record, or at a checkpoint, in this order.
  absl::Status AddWarnings(v1::Report& report);
  absl::Status EndFiles();
  void FillIn(v1::Report& report) const;

  // Its counts, and what waits for a header. Save() follows SendAll().
  absl::Status Save(StateWriter& state);
  absl::Status Restore(StateReader& state);

 private:
  struct Channel {
    // The next batch.
    std::vector<Buffer> content;
    size_t bytes = 0;
    uint64_t unsent = 0;

    uint64_t records = 0;
    // Null unless its format has one.
    std::unique_ptr<Assembler> assembler;
    bool has_file = false;
  };

  // Sets up the channels, and returns their formats.
  std::vector<OutputFormat> Open(const JobTypes& types, const Settings& settings,
                                 const Resources& resources);
  absl::Status Take(EncodedPiece& piece);
  // Adds to the next batch. It may move the content away.
  absl::Status Queue(size_t output, Buffer& content, uint64_t records);
  absl::Status Send(size_t output);

  const Plan& plan_;
  const bool input_has_one_header_;
  std::vector<Channel> channels_;      // By OutputId.
  std::vector<OutputFormat> formats_;  // By OutputId.
  const Sender send_;
  ResultWriter writer_;
  uint64_t rejected_input_ = 0;
  uint64_t rejected_output_ = 0;
  Incidents lost_;
  Incidents altered_;
};

}  // namespace sluice
