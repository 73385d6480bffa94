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
  // That is enough for words about the pipeline, which quote no record.
  void HideKnown(std::string& text) const;
  // For JSON or a message. If a key may come from a table, it also hides each quoted value.
  void Hide(std::string& text) const;
  // For a script's line, where values need no quotes.
  void HideLog(std::string& text) const;
  // For all the words in them.
  void Hide(Counts& counts) const;

 private:
  void Add(Value value);
  void Add(absl::string_view text);
  void Hide(StepCounts& counts) const;

  // Longest first, as they are and as messages spell them.
  std::vector<std::string> spellings_;
  bool hides_all_texts_;
};

}  // namespace sluice
