#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "codec/codec.h"
#include "engine/output/outlet.h"
#include "files/assembler.h"

namespace sluice {

// How one output is written.
struct OutputFormat {
  const Codec* codec;
  // Null unless the codec is that of messages.
  const MessageType* type = nullptr;
  // Null if the codec encodes each record by itself.
  const Assembler* assembler = nullptr;
};

// How often something happened to the results.
struct Incidents {
  void Add(const Incidents& more) {
    count += more.count;
    if (more.position > 0 && (position <= 0 || more.position < position)) position = more.position;
  }

  uint64_t count = 0;
  // The least.
  int64_t position = 0;
};

// Consecutive records of one output, encoded.
struct alignas(kCacheLine) EncodedPiece {
  OutputId output = OutputId::kNone;
  Buffer content;
  uint64_t records = 0;
  // How many of them are rejects from decoding, and from encoding.
  uint64_t rejected_input = 0;
  uint64_t rejected_output = 0;
  // Fields that the descriptors don't know, and that the results had no place for.
  Incidents lost;
  // For an output with an assembler: what wrote it, and the texts that this altered.
  std::unique_ptr<PieceEncoder> encoder;
  Incidents altered;
};

// Encodes results and rejects, and hands them on a piece at a time.
class ResultWriter final : public Outlet {
 public:
  // A piece is closed before a record would take its JSON past this size.
  static constexpr size_t kPieceBytes = 256 * kKiB;

  struct Settings {
    // By OutputId. They must outlive the writer.
    std::span<const OutputFormat> outputs;
    // Whether the input or a table may be messages.
    bool takes_messages;
    // kNone unless record errors are set aside.
    OutputId rejects;
  };
  // It may move the content away.
  using Taker = std::function<absl::Status(EncodedPiece&)>;

  // If it `expects_many` records, it spares them the copies of a growing buffer.
  ResultWriter(const Settings& settings, Taker take, bool expects_many = false);

  const Settings& settings() const { return settings_; }

  absl::Status Add(OutputId output, Record record, Evaluator& evaluator) override;
  size_t AddRows(const RecordColumns& records, Rows rows) override;
  bool takes_shells() const override { return !settings_.takes_messages; }
  absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                      Evaluator& evaluator) override;
  absl::Status RejectInput(const BadRecord& bad, int64_t position, Evaluator& evaluator) override;

  // Hands on the pieces that are not full yet.
  absl::Status CloseAll();
  // Frees their buffers, after that.
  void Shrink();

 private:
  EncodedPiece& piece(OutputId output) { return pieces_[static_cast<size_t>(output)]; }
  absl::Status MakeRoom(EncodedPiece& piece, Value record);
  absl::Status Encode(Record record, EncodedPiece& piece, Evaluator& evaluator) const;
  absl::Status AddReject(const std::string& step, int64_t position, const RecordError& error,
                         Field what, Evaluator& evaluator);
  absl::Status Close(EncodedPiece& piece);

  const Settings settings_;
  const Taker take_;
  bool expects_many_;
  std::vector<EncodedPiece> pieces_;  // By OutputId.
};

}  // namespace sluice
