// Records that come in another encoding, to an input whose protobuf type is named.
#pragma once

#include <cstddef>

#include "codec/chunk.h"

namespace sluice {

// Has the chunks from `first` on give their records the type's own field names, in place of those
// of protobuf's JSON, and its enums. A pipeline that is written for the type then masks and orders
// them as it would messages. What doesn't fit the type stays as it is.
void ReadAsDeclared(const MessageType& type, Chunks& chunks, size_t first);

}  // namespace sluice
