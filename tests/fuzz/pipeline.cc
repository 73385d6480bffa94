#include "tests/fuzz/harness.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string records = absl::StrCat(sluice::kFuzzRecord, "{}", sluice::kFuzzRecord);
  sluice::RunChecked(std::string(sluice::TextOf(data, size)), records,
                     {.tables = {{"t", records}}});
  return 0;
}
