#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "record/value.h"

namespace sluice {

// What the keys of a pipeline's HMACs are made of.
struct KeySources {
  bool empty() const { return params.empty() && literals.empty() && !may_be_any_param; }
  bool HasParam(size_t index) const { return may_be_any_param || params.contains(index); }

  std::set<size_t> params;
  std::vector<std::string> literals;
  // A key is read from a field or a lambda's argument, where any parameter may have been put.
  bool may_be_any_param = false;
  // It is, and the pipeline has a table, so any text in a record may be the key.
  bool may_be_any_text = false;
};

// The texts that a call's HMAC keys are made of. All that the engine says of the call in words goes
// through here first; its records don't. Immutable.
class Secrets {
 public:
  static constexpr absl::string_view kStandIn = "(secret)";

  Secrets() = default;
  Secrets(const KeySources& sources, std::span<const Value> params);

  bool empty() const { return spellings_.empty() && !hides_all_texts_; }
  // Whether `text` may have a secret in it. Then no message may quote a part from inside it, which
  // the methods below wouldn't recognise.
  bool MayBeIn(absl::string_view text) const;

  // Puts the stand-in wherever `text` has a secret, or the start of a long one.
  // That is enough for words about the pipeline, which quote no record.
  void HideKnown(std::string& text) const;
  // For JSON or a message. If a key may come from a table, it also hides each quoted value.
  void Hide(std::string& text) const;
  // For a script's line, where values need no quotes.
  void HideLog(std::string& text) const;

 private:
  void Add(Value value);
  void Add(absl::string_view text);

  std::vector<std::string> texts_;
  // Longest first, as they are and as messages spell them.
  std::vector<std::string> spellings_;
  bool hides_all_texts_ = false;
};

}  // namespace sluice
