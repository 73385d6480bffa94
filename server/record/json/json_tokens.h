#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "absl/strings/string_view.h"
#include "base/budget.h"

namespace simdjson::internal {
class dom_parser_implementation;
}

namespace sluice {

// Finds where JSON's tokens start, and validates UTF-8, with simdjson's first stage, which picks
// its instructions at run time. simdjson's later stages aren't used: its DOM refuses long numbers
// and keeps no source text, and On Demand leaves raw tokens unchecked.
class JsonTokens {
 public:
  JsonTokens();
  ~JsonTokens();

  // The offset of each token in `text`, followed by text.size() twice. Valid until the next call.
  // Empty if `text` is blank, is not UTF-8, or has a string that is open or holds a control
  // character.
  std::span<const uint32_t> Find(absl::string_view text);

 private:
  std::unique_ptr<simdjson::internal::dom_parser_implementation> scanner_;
  Charge charge_;
};

bool IsValidUtf8(absl::string_view text);

}  // namespace sluice
