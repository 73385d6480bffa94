#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/codec.h"
#include "files/packer.h"
#include "files/regular_file.h"

namespace sluice {

// A stretch of a file of plain text, which one lane reads and decodes, so that the bytes are in its
// own cache. A window starts anywhere, so the lanes give theirs to the decoder in turn, which only
// finds where records end and counts lines. All that it refers to must outlive it.
struct FileWindow {
  const RegularFile& file;
  const Packer& packer;
  Decoder& decoder;
  uint64_t offset;
  size_t size;
};

}  // namespace sluice
