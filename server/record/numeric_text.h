// Text that spells numbers, whose order surprises: "10" comes before "9".
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace sluice {

// Whether it is short, and a JSON number but for a plus sign or leading zeros.
bool SpellsNumber(absl::string_view text);

// Compares two such texts by their numbers: negative, zero or positive.
int CompareSpelledNumbers(absl::string_view a, absl::string_view b);

// The warning for the expression `code`, whose values are such texts.
std::string NumericTextWarning(absl::string_view code);

// Watches the texts that are put in order, in little memory. The order of Add() and Merge() calls
// makes no difference.
class NumericTextWatch {
 public:
  static constexpr size_t kMaxBytes = 40;

  void Add(absl::string_view text) {
    if (!saw_other_) AddSlowly(text);
  }
  void Merge(const NumericTextWatch& other);

  // Whether all spelled numbers, and those are in another order than the texts.
  bool is_suspect() const;

 private:
  void AddSlowly(absl::string_view text);

  bool saw_other_ = false;
  // The least and greatest text for each sign and number of whole digits. Among positive numbers
  // with as many digits the two orders agree, so any disagreement shows in these.
  std::map<int, std::pair<std::string, std::string>> extremes_;
};

}  // namespace sluice
