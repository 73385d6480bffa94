// The encodings `json`, which is one text, and `documents`, which is a text for each record.
#pragma once

#include <memory>

#include "codec/codec.h"

namespace sluice {

std::unique_ptr<Decoder> NewTextDecoder(const Limits& limits);
absl::Status EncodeLine(Value record, const CodecTools& tools, Buffer& content);

std::unique_ptr<Decoder> NewDocumentDecoder(const Limits& limits);
absl::Status EncodeDocument(Value record, const CodecTools& tools, Buffer& content);

}  // namespace sluice
