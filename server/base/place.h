#pragma once

#include <cstdint>

#include "absl/strings/string_view.h"

namespace sluice {

// A place in a text that may arrive in pieces. A line ends with LF, CRLF or CR.
class Place {
 public:
  Place() = default;
  // The start of that line.
  explicit Place(uint64_t line) : line_(line) {}

  uint64_t line() const { return line_; }
  // In characters.
  uint64_t column() const { return column_; }
  // If so, a line feed that comes next ends no further line.
  bool is_after_return() const { return after_cr_; }

  // Moves past `text`.
  void Advance(absl::string_view text);
  // Moves to the start of the next line, unless already at the start of one.
  void EndLine();

 private:
  uint64_t line_ = 1;
  uint64_t column_ = 1;
  bool after_cr_ = false;
};

}  // namespace sluice
