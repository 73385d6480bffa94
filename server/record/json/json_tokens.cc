#include "record/json/json_tokens.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <new>

#include "base/limits.h"
#include "base/masks/text_masks.h"
#include "base/utf8.h"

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
  // simdjson tests each block for ASCII, which is mispredicted where a few words aren't.
  constexpr size_t kPiece = 8 * kKiB;
  for (std::array<char, kPiece + 64> dense; text.size() > kPiece;) {
    size_t end = kPiece;
    while (end > kPiece - 3 && IsUtf8Continuation(text[end])) --end;
    if (!simdjson::validate_utf8(dense.data(), CopyBeyondAscii(text.substr(0, end), dense.data())))
      return false;
    text.remove_prefix(end);
  }
  return simdjson::validate_utf8(text.data(), text.size());
}

}  // namespace sluice
