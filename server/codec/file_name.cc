#include "codec/file_name.h"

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

}  // namespace sluice
