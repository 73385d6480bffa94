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
#include "record/column.h"

namespace sluice {

namespace v1 {
class Pipeline;
}

// What a pipeline says of how one input or table is read, in whichever format that comes.
struct ReadOptions {
  // `table` is empty for the main input. The pipeline must have no FaultsInOptions().
  static ReadOptions Of(const v1::Pipeline& pipeline, const std::string& table);
  // Whether a decoder's failure suggests giving a table some.
  static bool AreSuggestedBy(const absl::Status& failure);

  bool operator==(const ReadOptions&) const = default;

  CsvReading csv;
};

// What is wrong with a pipeline's options for formats, each with the string or the message at
// fault. `tables` are those that it needs and doesn't define.
std::vector<std::pair<const void*, std::string>> FaultsInOptions(
    const v1::Pipeline& pipeline, const std::vector<std::string>& tables);

// What is known of an input before its first batch.
struct InputType {
  // Null unless the job names the type of its messages.
  const MessageType* message = nullptr;
  // What its chunks will be decoded with. If that is closed, a record may be a Value::Partial().
  const FieldSet* reads = &FieldSet::Whole();
  ReadOptions options;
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

// A short cut that does the same for as many of the first `rows` as it can without growing the
// `content`, which may be none. It returns how many.
using RowsEncoder = size_t (*)(const RecordColumns& records, Rows rows, Buffer& content);

// Encodes consecutive records, in a format where each depends on those before it.
class PieceEncoder {
 public:
  virtual ~PieceEncoder() = default;

  // As an Encoder.
  virtual absl::Status Append(Value record, const CodecTools& tools, Buffer& content) = 0;
  // As a RowsEncoder.
  virtual size_t AppendRows(const RecordColumns& records, Rows rows, Buffer& content) = 0;
  // How many texts it has altered so far, to make them safe.
  virtual uint64_t altered() const = 0;
};

struct Codec {
  v1::Encoding encoding;
  // In v1::Batch.
  int field_number;
  // Both must outlive the result and its chunks.
  std::unique_ptr<Decoder> (*new_decoder)(const Limits& limits, const InputType& type);
  // Null if its outputs have an Assembler.
  Encoder encode;
  // Its content is `bytes` that may be cut anywhere, and not a list of records.
  bool is_text = false;
  // If its values are cells, which depend on the ReadOptions: the format's name in messages.
  const char* name_if_untyped = nullptr;
  RowsEncoder encode_rows = nullptr;
};

// That of JSON, for ENCODING_UNSPECIFIED.
const Codec& CodecOf(v1::Encoding encoding);
// Null if that field of v1::Batch is not its content.
const Codec* FindCodecOfField(int number);

// The decoder for an input whose batches may be in any mix of encodings. It must outlive its
// chunks.
std::unique_ptr<Decoder> NewDecoder(const Limits& limits, InputType type = {});

}  // namespace sluice
