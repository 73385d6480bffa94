// The encoding `csv`.
#pragma once

#include <memory>

#include "codec/codec.h"

namespace sluice {

std::unique_ptr<Decoder> NewCsvDecoder(const Limits& limits, const InputType& type);

}  // namespace sluice
