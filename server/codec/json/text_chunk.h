#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "base/place.h"
#include "codec/chunk.h"
#include "codec/json/framer.h"

namespace sluice {

// Some records of a JSON text.
class TextChunk final : public Chunk {
 public:
  enum class Layout : uint8_t {
    kFramed,    // `frames` says where the records are.
    kRecords,   // It starts with a top-level `{`, and ends at a seam or at the end.
    kElements,  // It lies in an array, from before an element to just after a comma.
  };

  TextChunk(Layout layout, SharedBytes text, Place place, std::string origin,
            Vector<Frame> frames = {})
      : layout_(layout),
        text_(std::move(text)),
        place_(place),
        origin_(std::move(origin)),
        frames_(std::move(frames)) {}

  size_t bytes() const override { return text_.view.size(); }
  void Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const override;

 private:
  // The fast paths: lines that are much alike, and objects one after another. Each returns the
  // offset at which it met anything else.
  size_t DecodeLines(const FieldSet& reads, const CodecTools& tools, Decoded& out) const;
  size_t DecodeWellFormed(absl::string_view text, const FieldSet& reads, const CodecTools& tools,
                          Decoded& out) const;
  // The frames' offsets count from `base`.
  void DecodeFrames(size_t base, std::span<const Frame> frames, const FieldSet& reads,
                    const CodecTools& tools, Decoded& out) const;

  Layout layout_;
  SharedBytes text_;
  Place place_;
  std::string origin_;
  Vector<Frame> frames_;
};

// Parses a text that should be one record, and adds it to `out`. If that is a bad one, it has no
// place, and this returns the offset of the fault.
size_t ParseRecord(absl::string_view text, const FieldSet& reads, const CodecTools& tools,
                   Decoded& out);

}  // namespace sluice
