// The envelope of a saved state, which docs/state-format.md describes: a header, and the content in
// blocks with checksums.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/record_store.h"

namespace sluice {

// Users store states, so a change to what is saved needs a new version, and a reader for each
// earlier one. tests/states/ has samples of each.
inline constexpr uint32_t kStateVersion = 2;
inline constexpr size_t kStateBlockBytes = 256 * kKiB;

using ByteSink = std::function<absl::Status(absl::string_view)>;

// A state's content, which goes to disk when memory is short.
class StateContent {
 public:
  explicit StateContent(const Resources& resources) : blocks_(resources) {}

  absl::Status Append(absl::string_view bytes);
  // Ends the writing.
  absl::Status Seal() { return blocks_.Seal(); }

  uint32_t version() const { return version_; }
  void set_version(uint32_t version) { version_ = version; }
  uint64_t size() const { return size_; }
  size_t blocks() const { return blocks_.size(); }
  // The result lives as long as this and `arena`.
  absl::StatusOr<absl::string_view> ReadBlock(size_t number, Arena& arena) const;

 private:
  RecordStore blocks_;
  uint64_t size_ = 0;
  uint32_t version_ = kStateVersion;
};

// Puts content into the envelope, and sends that in parts of about a block.
class StateSender {
 public:
  explicit StateSender(ByteSink send);

  absl::Status Add(absl::string_view content);
  absl::Status Finish();

 private:
  void AddBlock(absl::string_view content);

  const ByteSink send_;
  Buffer part_;
  uint32_t checksum_ = 0;
};

// Takes an envelope in parts that may be cut anywhere, and refuses it at its first fault.
class StateReceiver {
 public:
  explicit StateReceiver(const Resources& resources) : content_(resources) {}

  absl::Status Add(absl::string_view part);
  // Fails unless all of it has come.
  absl::StatusOr<const StateContent*> Finish();

 private:
  enum class Piece : uint8_t { kHeader, kBlockSize, kBlock, kNone };

  size_t SizeOfPiece() const;
  absl::Status TakePiece(absl::string_view piece);

  StateContent content_;
  // What comes next, and as much of it as has come.
  Piece next_ = Piece::kHeader;
  Buffer pending_;
  uint32_t block_size_ = 0;
  uint32_t checksum_ = 0;
  uint64_t received_ = 0;
};

}  // namespace sluice
