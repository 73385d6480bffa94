#include "tests/fuzz/harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sluice::RunChecked("- redirect: " + sluice::QuoteJson(sluice::TextOf(data, size)),
                     sluice::kFuzzRecord);
  return 0;
}
