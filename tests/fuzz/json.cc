#include "base/instruction_set.h"
#include "record/json/json_parser.h"
#include "record/key.h"
#include "tests/fuzz/harness.h"

namespace sluice {
namespace {

// The engine would read so short a text in another way.
void CheckLinesBySkeleton(absl::string_view text) {
  JsonParser parser(Limits().max_depth);
  Arena arena;
  Vector<Value> records;
  parser.lines().Start(text, SIZE_MAX);
  for (bool more = HasAvx512(); more;)
    more = parser.lines().Read(FieldSet::Whole(), nullptr, SIZE_MAX, records, arena);
  for (const Value record : records) {
    const absl::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    const Value plain = parser.ParsePlainly(line, arena);
    if (!plain.is_object() || KeyOf(plain) != KeyOf(record) || plain.ToJson() != record.ToJson())
      std::abort();
  }
}

}  // namespace
}  // namespace sluice

// The first byte says where to cut the rest, which must change nothing.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  const absl::string_view text = sluice::TextOf(data + 1, size - 1);
  sluice::CheckLinesBySkeleton(text);
  const std::string pipeline = "{on_error: reject, steps: [none]}";
  const sluice::Outcome whole = sluice::RunChecked(pipeline, text);
  const sluice::Outcome cut =
      sluice::RunChecked(pipeline, text, {.cuts = {size_t{1} + data[0] % 32}});
  if (!(cut == whole)) std::cerr << whole;
  sluice::Require(cut == whole, cut);
  return 0;
}
