#include "tests/fuzz/harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string code = sluice::QuoteJson(sluice::TextOf(data, size));
  sluice::RunChecked("- map: {set: {r: " + code + "}}", sluice::kFuzzRecord);
  sluice::RunChecked("- aggregate: {by: a, totals: {r: " + code + "}}", sluice::kFuzzRecord);
  sluice::RunChecked("- map: {set: {" + code + ": a}, remove: [" + code + "]}",
                     sluice::kFuzzRecord);
  return 0;
}
