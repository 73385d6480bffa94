#include "codec/file_name.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/ascii.h"

namespace sluice {

FileName::FileName(absl::string_view path) : stem(path) {
  const auto take_extension = [this] {
    const std::filesystem::path rest(stem);
    type = absl::AsciiStrToLower(rest.extension().string());
    stem = rest.stem();
  };
  take_extension();
  if (type != ".gz" && type != ".zst") return;
  compression = type == ".gz" ? Compression::kGzip : Compression::kZstd;
  take_extension();
}

bool FileName::is_other_format() const {
  static constexpr auto kTypes = std::to_array<absl::string_view>(
      {".arrow", ".arrows",   ".avro",    ".bson",    ".cbor",    ".db",      ".dbf",
       ".doc",   ".docx",     ".dta",     ".duckdb",  ".feather", ".h5",      ".hdf5",
       ".htm",   ".html",     ".ipc",     ".msgpack", ".npy",     ".numbers", ".ods",
       ".orc",   ".parq",     ".parquet", ".pdf",     ".pickle",  ".pkl",     ".pq",
       ".rds",   ".sas7bdat", ".sav",     ".sql",     ".sqlite",  ".sqlite3", ".toml",
       ".xls",   ".xlsb",     ".xlsm",    ".xlsx",    ".xml",     ".yaml",    ".yml"});
  return std::ranges::count(kTypes, type) > 0;
}

bool FileName::is_other_compression() const {
  // `.gz` and `.zst` are the type only under another compression.
  static constexpr auto kTypes = std::to_array<absl::string_view>(
      {".7z", ".br", ".bz2", ".gz", ".gzip", ".lz4", ".lzma", ".lzo", ".rar", ".snappy", ".sz",
       ".tar", ".tgz", ".xz", ".zip", ".zst", ".zstd"});
  return std::ranges::count(kTypes, type) > 0;
}

}  // namespace sluice
