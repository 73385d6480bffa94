// What a format of records is. Each has a folder here, and a line in codec.cc.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/buffer.h"
#include "base/warnings.h"
#include "codec/batch.h"
#include "codec/chunk.h"
#include "codec/csv/options.h"

namespace sluice {

// What is known of an input before its first batch.
struct InputType {
  // Null unless the job names the type of its messages.
  const MessageType* message = nullptr;
  // If set, the only names that the plan touches at the top of a record, in order. A record may
  // then be a Value::Partial().
  std::optional<std::vector<std::string>> only_fields;
  CsvReading csv;
};

// What the decoders of an input carry from one whole text to the next.
struct InputProgress {
  // JSON texts with one origin number their lines in one run.
  std::string origin;
  uint64_t line = 1;
  // What CSV will warn of: declared columns that a header lacked, each with a hint, and rows.
  std::map<std::string, std::string> absent_columns;
  uint64_t empty_rows = 0;
  uint64_t totals_rows = 0;
};

// Cuts the batches of one input into chunks. It runs on one thread, so it leaves all that it can to
// the chunks.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Appends chunks for the records that `batch` completes. It fails only if the message itself
  // makes no sense: bad records are found in decoding.
  virtual absl::Status Read(const Batch& batch, Chunks& chunks) = 0;
  // Ends the input, or the part of it that is in this format.
  virtual void End(Chunks& /*chunks*/) {}
  // The fields of the last file's records, if its header has told them.
  virtual std::optional<std::vector<std::string>> fields() const { return std::nullopt; }
  // Adds what was suspect in the input, once all its chunks have been decoded.
  virtual void Warn(Warnings& /*warnings*/) const {}

  // Between texts, fills in its share. Resume() has a new decoder go on from there.
  virtual void Note(InputProgress& /*progress*/) const {}
  virtual void Resume(const InputProgress& /*progress*/) {}
};

// Appends a record to a batch's content. If the format can't hold it exactly, it appends nothing,
// and returns a plain status that says why.
using Encoder = absl::Status (*)(Value record, const CodecTools& tools, Buffer& content);

struct Codec {
  v1::Encoding encoding;
  // In v1::Batch.
  int field_number;
  // Both must outlive the result and its chunks.
  std::unique_ptr<Decoder> (*new_decoder)(const Limits& limits, const InputType& type);
  Encoder encode;
  // Its content is `bytes` that may be cut anywhere, and not a list of records.
  bool is_text = false;
};

// That of JSON, for ENCODING_UNSPECIFIED.
const Codec& CodecOf(v1::Encoding encoding);
// Null if that field of v1::Batch is not its content.
const Codec* FindCodecOfField(int number);

// The decoder for an input whose batches may be in any mix of encodings. It must outlive its
// chunks.
std::unique_ptr<Decoder> NewDecoder(const Limits& limits, InputType type = {});

}  // namespace sluice
