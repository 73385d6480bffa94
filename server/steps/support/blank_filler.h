#pragma once

#include <cstddef>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "expr/evaluator.h"

namespace sluice {

// A value whose blanks are filled from one record after another, each in time that depends on that
// record alone.
class BlankFiller {
 public:
  // Takes `value` if this is blank and that is not, or is the first. Of two objects, it does so for
  // each field. Returns about how much JSON that added.
  size_t Fill(Value value, bool is_first, Evaluator& evaluator);

  // The result lives in the evaluator's arena.
  Value Build(Evaluator& evaluator) const;

  // A message keeps the unknown fields of the first that has any. This counts those of the others.
  size_t CountLostFields() const;

 private:
  void TakeOrigin(Value message, Evaluator& evaluator);

  std::string name_;  // Packed, if this is a field.
  bool blank_ = true;
  // Anything but an object, packed.
  std::string value_;
  // For a message: an empty object with its origin, packed.
  std::string origin_;
  bool has_unknown_fields_ = false;
  size_t lost_fields_ = 0;
  Vector<BlankFiller> fields_;
  absl::flat_hash_map<std::string, size_t> places_;
};

}  // namespace sluice
