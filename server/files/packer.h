#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "codec/batch.h"
#include "codec/compression.h"

namespace sluice {

// Turns the pieces of one file into batches, unpacking them if its name says so.
class Packer {
 public:
  using Taker = absl::FunctionRef<absl::Status(Batch)>;

  // `whole` is a batch that names the file. Its batches have that one's name, source and origin,
  // which defaults to the path. `limits` must outlive it.
  Packer(const Batch& whole, const Limits& limits);

  // An empty `piece` ends the file.
  absl::Status Add(const SharedBytes& piece, Taker take);

  // Whether each piece is a batch as it is, which TextOf() then gives, on any thread.
  bool is_plain_text() const { return unpacking_ == nullptr && is_text(); }
  Batch TextOf(const SharedBytes& piece) const;

 private:
  bool is_text() const { return header_.encoding != v1::ENCODING_MESSAGES; }
  absl::Status AddUnpacked(const SharedBytes& piece, Taker take);
  // These append to a list of messages.
  absl::Status AddToOneMessage(absl::string_view piece, Buffer& list);
  absl::Status AddDelimited(absl::string_view piece, Buffer& list);
  std::string PlaceOfPending() const;

  const Limits& limits_;
  const v1::FileFormat format_;
  const Batch header_;
  const std::unique_ptr<CompressionStream> unpacking_;
  // What follows the `count_` messages, which take `offset_` bytes.
  Buffer pending_;
  uint64_t count_ = 0;
  uint64_t offset_ = 0;
};

}  // namespace sluice
