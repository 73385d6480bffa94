// The encodings `records` and `structs`, read and written as wire bytes.
#pragma once

#include <memory>

#include "codec/codec.h"

namespace sluice {

std::unique_ptr<Decoder> NewRecordDecoder(const Limits& limits);
absl::Status EncodeRecord(Value record, const CodecTools& tools, Buffer& content);

std::unique_ptr<Decoder> NewStructDecoder(const Limits& limits);
absl::Status EncodeStruct(Value record, const CodecTools& tools, Buffer& content);

}  // namespace sluice
