#pragma once

#include <array>
#include <string>

namespace sluice {

// The fields that a window's result starts with.
inline const std::array<std::string, 2>& WindowBounds() {
  static const auto* const kBounds = new std::array<std::string, 2>{"window_start", "window_end"};
  return *kBounds;
}

}  // namespace sluice
