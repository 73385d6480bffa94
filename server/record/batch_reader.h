#pragma once

#include "absl/status/status.h"
#include "base/limits.h"
#include "record/chunk.h"
#include "record/json_reader.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// Cuts the batches of one input, in any mix of encodings, into chunks.
class BatchReader {
 public:
  explicit BatchReader(const Limits& limits) : json_(limits) {}

  // Appends chunks for the records that `batch` completes. It fails only if the message itself
  // makes no sense: bad records are found in decoding.
  absl::Status Read(v1::Batch batch, Chunks& chunks);

  // Ends the input.
  void End(Chunks& chunks) { json_.End(chunks); }

 private:
  JsonReader json_;
};

// ENCODING_UNSPECIFIED if the batch has no content.
v1::Encoding EncodingOf(const v1::Batch& batch);

}  // namespace sluice
