#include "playground/files.h"

#include <array>

namespace sluice::playground {
namespace {

struct Embedded {
  const char* path;
  const char* text;
};

constexpr auto kFiles = std::to_array<Embedded>({
#include "served_files.inc"
});

const char* MediaType(std::string_view path) {
  if (path.ends_with(".html")) return "text/html; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  return "text/plain; charset=utf-8";
}

}  // namespace

std::optional<File> FindFile(std::string_view path) {
  if (path == "/") path = "/index.html";
  for (const Embedded& file : kFiles) {
    if (file.path == path) return File{file.text, MediaType(path)};
  }
  return std::nullopt;
}

}  // namespace sluice::playground
