#pragma once

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace sluice {

enum class Compression : uint8_t { kNone, kGzip, kZstd };

// What a file's name says of its content, in any letter case.
struct FileName {
  explicit FileName(absl::string_view path);

  bool is_json() const { return type == ".json" || type == ".jsonl" || type == ".ndjson"; }
  bool is_tsv() const { return type == ".tsv"; }
  bool is_csv() const { return type == ".csv" || is_tsv(); }
  bool is_text() const { return is_json() || is_csv(); }
  bool is_messages() const { return type == ".pb" || type == ".binpb"; }
  // These are true of well-known types that Sluice neither reads nor writes, such as `.parquet` and
  // `.bz2`.
  bool is_other_format() const;
  bool is_other_compression() const;

  // For `data/Prices.CSV.gz`, these are `Prices`, `.csv` and kGzip.
  std::string stem;
  std::string type;
  Compression compression = Compression::kNone;
};

}  // namespace sluice
