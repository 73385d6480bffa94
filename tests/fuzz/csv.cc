#include <array>

#include "tests/fuzz/harness.h"

// The first byte says where to cut the rest, which must change nothing. The second picks options.
// What is read must also come back from being written.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using sluice::v1::ENCODING_CSV;
  constexpr auto kOptions = std::to_array<absl::string_view>({
      "",
      "columns: {a: number, b: boolean}",
      "columns: {a: json, b: text}",
      "columns: {a: number}, decimal: ','",
      "skip: 1, separator: ';'",
      "header: [a, b]",
      "encoding: shift_jis",
  });
  if (size < 2) return 0;
  const absl::string_view text = sluice::TextOf(data + 2, size - 2);
  const std::string pipeline = absl::StrCat("{csv: {", kOptions[data[1] % kOptions.size()],
                                            "}, on_error: reject, steps: [none]}");
  const sluice::Outcome whole =
      sluice::RunChecked(pipeline, text, {.input_encoding = ENCODING_CSV});
  const sluice::Outcome cut = sluice::RunChecked(
      pipeline, text, {.cuts = {size_t{1} + data[0] % 96}, .input_encoding = ENCODING_CSV});
  if (!(cut == whole)) std::cerr << whole;
  sluice::Require(cut == whole, cut);

  if (data[1] % kOptions.size() != 0 || !whole.status.ok()) return 0;
  const sluice::Outcome written =
      sluice::RunPipeline("{csv: {output: {formulas: keep}}, on_error: reject, steps: [none]}",
                          text, {.input_encoding = ENCODING_CSV, .output_encoding = ENCODING_CSV});
  const sluice::Outcome again =
      sluice::RunPipeline("[none]", written.main(), {.input_encoding = ENCODING_CSV});
  // Rows of nothing but nulls are skipped.
  if (again.report.warnings().empty() && again.report.records_out() == whole.report.records_out())
    sluice::Require(again.main() == whole.main(), again);
  sluice::Require(again.status.ok(), again);
  return 0;
}
