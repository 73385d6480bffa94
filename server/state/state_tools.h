#pragma once

#include <cstdint>
#include <functional>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "store/resources.h"

namespace sluice {

class MessageType;

// What a state is written and read with. All that it refers to must outlive its users.
struct StateTools {
  Resources resources;
  // Values that are read lie in its arena.
  Evaluator& evaluator;
  // The protobuf type of that full name, or null.
  std::function<const MessageType*(absl::string_view)> find_type;
};

// What a saved value starts with. These numbers are part of the format.
enum class SavedTag : uint8_t {
  kJson = 0,
  kArray = 1,
  kObject = 2,
  kCell = 3,
  kWire = 4,
  kChangedWire = 5,
  kFloat = 6,
  kDouble = 7,
  kRawString = 8,
};

}  // namespace sluice
