#pragma once

#include <span>
#include <string>
#include <vector>

#include "engine/counts.h"
#include "expr/compiler.h"
#include "record/value.h"

namespace sluice {

// The texts that a call's HMAC keys are made of. All that the engine says of the call in words goes
// through here first; its records don't. Immutable.
class Secrets {
 public:
  static constexpr absl::string_view kStandIn = "(secret)";

  Secrets(const KeySources& sources, std::span<const Value> params);

  // Puts the stand-in wherever `text` has a secret, or the start of a long one.
  void Hide(std::string& text) const;
  // The same for all the words in them.
  void Hide(Counts& counts) const;

 private:
  void Add(Value value);
  void Add(absl::string_view text);
  void Hide(StepCounts& counts) const;

  // Longest first, as they are and as messages spell them.
  std::vector<std::string> spellings_;
};

}  // namespace sluice
