// Passes over any text. See targets.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace sluice {

// Copies the blocks of 64 bytes that aren't all ASCII, and each that follows a block whose last
// byte isn't. The copy is UTF-8 if and only if the text is. Returns its size, up to 64 more than
// the text's.
size_t CopyBeyondAscii(absl::string_view text, char* out);

// As find(), but it takes linear time whatever the texts.
size_t FindText(absl::string_view text, absl::string_view part);

// Writes the offset of each `byte` in a `text` of up to 64 KiB, and returns how many there are.
size_t FindEach(absl::string_view text, char byte, uint16_t* offsets);

// Copies a `text` of up to 64 KiB with the case flipped of the 26 letters from `first`. It writes
// whole blocks of 64 bytes. `others` gets the offset of each character that isn't ASCII, except
// those from U+3000 to U+9FFF, which have no case. Returns how many it got.
size_t FlipAsciiCase(absl::string_view text, char first, char* out, uint16_t* others);

struct LineSurvey {
  size_t line_feeds;
  // Carriage returns with no line feed after them.
  size_t lone_returns;
};

LineSurvey CountLineEnds(absl::string_view text);

}  // namespace sluice
