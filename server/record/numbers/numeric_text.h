// Text that spells numbers, whose order surprises: "10" comes before "9".
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

// Watches the texts that are put in order, in little memory. The order of Add() and Merge() calls
// makes no difference.
class NumericTextWatch {
 public:
  // False, and it is left out, if the text spells no number.
  bool Add(absl::string_view text);
  void Merge(const NumericTextWatch& other);

  // Adding these to a new watch makes it like this one.
  std::vector<absl::string_view> Extremes() const;
  // Whether the numbers are in another order than the texts.
  bool is_suspect() const;

 private:
  // The least and greatest text for each sign and number of whole digits. Among positive numbers
  // with as many digits the two orders agree, so any disagreement shows in these.
  std::map<int, std::pair<std::string, std::string>> extremes_;
};

}  // namespace sluice
