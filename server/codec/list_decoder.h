// The formats whose content is a protobuf message with a record in each element of its field 1.
#pragma once

#include <functional>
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

// The same for a format that prepares something for each chunk, and then calls DecodeEach().
using ChunkDecoder = std::function<void(absl::string_view list, const FieldSet& reads,
                                        const CodecTools& tools, Decoded& out)>;
std::unique_ptr<Decoder> NewListDecoder(ChunkDecoder decode);

// Takes the next field of a list. `element` is left alone unless it is one.
[[gnu::always_inline]] inline bool TakeListField(absl::string_view& rest,
                                                 absl::string_view& element) {
  absl::string_view after_tag = rest;
  if (uint64_t tag = 0; !TakeVarint(after_tag, tag) || tag != kElementTag) return SkipField(rest);
  rest = after_tag;
  return TakeBytes(rest, element);
}

template <typename Decode>
void DecodeEach(absl::string_view list, const Decoded& out, Decode decode) {
  while (!list.empty() && !out.has_ended()) {
    absl::string_view element;
    TakeListField(list, element);
    if (element.data() != nullptr) decode(element);
  }
}

// As far as `list` is well formed.
size_t CountElements(absl::string_view list);

}  // namespace sluice
