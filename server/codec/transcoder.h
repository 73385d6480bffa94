// Text in encodings other than UTF-8.
#pragma once

#include <memory>
#include <string>

#include "codec/codec.h"

namespace sluice {

bool IsKnownEncoding(const std::string& name);

// Passes batches of text on to `inner` as UTF-8. Each text is in the encoding that its byte order
// mark names, or else in `encoding`, which is UTF-8 if it is empty. Bytes that are wrong in their
// encoding stay wrong in UTF-8, so `inner` finds them, and knows their place.
std::unique_ptr<Decoder> NewTranscoder(std::unique_ptr<Decoder> inner, std::string encoding = "");

}  // namespace sluice
