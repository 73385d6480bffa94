// The one equality and the one order of values:
// booleans < numbers < text < arrays < objects < null, with missing as null. Text is in the order
// of its code points, except that a time stands where its UtcSpelling() would. Times that share
// one are a *tie*, which their own text breaks. An enum equals its name, but in an order it stands
// where its number does.
//
// A key is bytes that compare as their values do. Hashing, sorting and storing all work on those
// bytes, so they can't disagree. No key is a prefix of another, so keys can be strung together.
// Saved states hold keys, so a change to their bytes needs a new kStateVersion.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "record/unicode.h"
#include "record/value.h"

namespace sluice {

// A sort key's departures from the one order.
struct KeyOrder {
  bool descending = false;
  bool nulls_first = false;  // In either direction.
  bool natural = false;
  const Collation* collation = nullptr;  // Overrides `natural`.
  bool ignores_ties = false;
  // Without this, a key is only good for telling whether values are equal.
  bool numbers_enums = false;
};

// `value` may be binary, here and below.
void AppendKey(Value value, Buffer& key, const KeyOrder& order = {});

std::string KeyOf(Value value, const KeyOrder& order = {});

// Negative, zero or positive, as their keys compare with `numbers_enums`.
int Compare(Value a, Value b);
// The same for `<` and its like, under which the spellings of one instant are level.
int CompareIgnoringTies(Value a, Value b);
// As their keys are, except that an enum also equals its aliases.
bool Equal(Value a, Value b);

// Null, missing, or text that is empty or all white space.
inline bool IsBlank(Value value) {
  if (!value.is_text()) return value.is_nullish();
  const absl::string_view text = value.text();
  return text.empty() || ((text[0] <= ' ' || text[0] > '~') && Trim(text).empty());
}

}  // namespace sluice
