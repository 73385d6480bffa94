#pragma once

#include <cstdint>

namespace sluice {

// What a function or a total gives, unless that is null. Its *elements* are those of a function's
// first argument, or the values that a total gets for its own.
enum class Gives : uint8_t {
  kAny,
  kText,
  kNumber,
  kBoolean,
  kArray,
  kObject,
  kTexts,     // An array of them.
  kElement,   // One of its elements.
  kElements,  // An array of some of those. For text, text.
  kResult,    // What its lambda gives for one element, or without a lambda, one element.
  kResults,   // An array of what its lambda gives.
};

}  // namespace sluice
