// The one equality and the one order of values:
// booleans < numbers < text < arrays < objects < null, with missing as null.
//
// A key is bytes that compare as their values do. Hashing, sorting and storing all work on those
// bytes, so they can't disagree. No key is a prefix of another, so keys can be strung together.
#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "record/unicode.h"
#include "record/value.h"

namespace sluice {

// A sort key's departures from the one order.
struct KeyOrder {
  bool descending = false;
  bool nulls_first = false;  // In either direction.
  bool natural = false;
  const Collation* collation = nullptr;  // Overrides `natural`.
};

void AppendKey(Value value, std::string& key, const KeyOrder& order = {});

std::string KeyOf(Value value);

// Negative, zero or positive, as KeyOf(a) compares with KeyOf(b).
int Compare(Value a, Value b);
bool Equal(Value a, Value b);

// Null, missing, or text that is empty or all white space.
bool IsBlank(Value value);

}  // namespace sluice
