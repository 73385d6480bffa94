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
  // These give the protobuf type of that full name, or null.
  std::function<const MessageType*(absl::string_view)> find_type;
  std::function<const Enumeration*(absl::string_view)> find_enum;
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
  kExtendedWire = 9,
  kEnum = 10,
};

}  // namespace sluice
