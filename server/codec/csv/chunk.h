#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/place.h"
#include "codec/chunk.h"
#include "codec/csv/layout.h"
#include "codec/csv/options.h"

namespace sluice {

// What the chunks of one file share. All that it refers to must outlive them.
struct CsvSource {
  const CsvLayout& layout;
  const CsvReading& options;
  std::string origin;
  // "; …" if its header looks like a title. It follows the cause for a row that doesn't fit that.
  std::string title_hint;
  // Counts the rows that have nothing but separators.
  std::atomic<uint64_t>& empty_rows;
};

// Whole rows below the header. The last needs no line end.
std::unique_ptr<const Chunk> NewCsvChunk(SharedBytes rows, Place place,
                                         std::shared_ptr<const CsvSource> source);

// Ends the input with `bad`, at the start of `line`.
std::unique_ptr<const Chunk> NewRefusal(BadRecord bad, std::string origin, uint64_t line);

}  // namespace sluice
