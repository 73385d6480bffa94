// The files that the playground serves. files.cmake lists them.
#pragma once

#include <optional>
#include <string_view>

namespace sluice::playground {

struct File {
  std::string_view text;
  const char* media_type;
};

// `path` is that of a URL, such as `/main.js`.
std::optional<File> FindFile(std::string_view path);

}  // namespace sluice::playground
