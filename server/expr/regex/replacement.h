// The text that replaces a match in `regex_replace`, in which `$1` and its like stand for groups.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "expr/syntax/parser.h"

namespace sluice {

// A text, or a group by its number or name.
struct ReplacementPiece {
  absl::string_view text;
  bool is_group = false;
};

// Takes the first piece of `with`, which is not empty.
ReplacementPiece TakePiece(absl::string_view& with);

// Groups are filled in only after `with` has been evaluated. So this refuses one that stands where
// something would work on its spelling, as in `upper("$1")`. An error is a FaultAt().
absl::Status CheckGroupReferences(const Syntax& with);

}  // namespace sluice
