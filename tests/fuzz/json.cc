#include "tests/fuzz/harness.h"

// The first byte says where to cut the rest, which must change nothing.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const absl::string_view text = sluice::TextOf(data + 1, size - 1);
  const std::string pipeline = "{on_error: reject, steps: [none]}";
  const sluice::Outcome whole = sluice::RunChecked(pipeline, text);
  const sluice::Outcome cut =
      sluice::RunChecked(pipeline, text, {.cuts = {size_t{1} + data[0] % 32}});
  if (!(cut == whole)) std::cerr << whole;
  sluice::Require(cut == whole, cut);
  return 0;
}
