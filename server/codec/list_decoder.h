// The formats whose content is a protobuf message with a record in each element of its field 1.
#pragma once

#include <memory>

#include "absl/strings/string_view.h"
#include "codec/codec.h"
#include "codec/wire.h"

namespace sluice {

inline constexpr uint32_t kElementTag = WireTag(1, WireType::kBytes);

// Adds one record, or one bad record, to `out`.
using ElementDecoder = void (*)(absl::string_view element, const FieldSet& reads,
                                const CodecTools& tools, Decoded& out);

std::unique_ptr<Decoder> NewListDecoder(ElementDecoder decode);

// As far as `list` is well formed.
size_t CountElements(absl::string_view list);

}  // namespace sluice
