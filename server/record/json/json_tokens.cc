#include "record/json/json_tokens.h"

#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <new>

#include "base/limits.h"

namespace sluice {

JsonTokens::JsonTokens() = default;
JsonTokens::~JsonTokens() = default;

std::span<const uint32_t> JsonTokens::Find(absl::string_view text) {
  const size_t needed = std::bit_ceil(std::max(text.size(), 4 * kKiB));
  const size_t capacity = scanner_ == nullptr ? 0 : scanner_->capacity();
  // One huge record must not leave its index behind.
  if (capacity < needed || capacity > std::max(needed, kMiB)) {
    charge_.Reserve(needed * sizeof(uint32_t));
    if (simdjson::get_active_implementation()->create_dom_parser_implementation(
            needed, /*max_depth=*/1, scanner_) != simdjson::SUCCESS) {
      throw std::bad_alloc();
    }
  }
  // Unlike the later stages, this one needs no padding after the text.
  if (scanner_->stage1(reinterpret_cast<const uint8_t*>(text.data()), text.size(),
                       simdjson::stage1_mode::regular) != simdjson::SUCCESS) {
    return {};
  }
  return {scanner_->structural_indexes.get(), scanner_->n_structural_indexes};
}

bool IsValidUtf8(absl::string_view text) {
  return simdjson::validate_utf8(text.data(), text.size());
}

char* MinifyJson(absl::string_view json, char* out) {
  size_t size = 0;
  // It fails only on a string that is never closed.
  [[maybe_unused]] const auto error = simdjson::minify(json.data(), json.size(), out, size);
  return out + size;
}

}  // namespace sluice
