#include <array>
#include <string>
#include <vector>

#include "state/saved_state.h"
#include "tests/fuzz/harness.h"
#include "tests/messages/schema.h"

namespace sluice {
namespace {

constexpr absl::string_view kStateTotals =
    "{n: count(k), s: sum(v), a: avg(v), d: stddev(v), lo: min(v), by: 'max_by(o, v)', f: "
    "first(o), "
    "z: last(k), l: list(o), c: count_distinct(k), m: median(v)}";

std::vector<std::string> StatefulPipelines() {
  const auto totals = [](absl::string_view start) {
    return absl::StrCat(start, kStateTotals, "}");
  };
  std::vector<std::string> pipelines = {
      totals("aggregate: {by: k, totals: "),
      totals("aggregate: {by: k, window: {time: v, size: 2d, every: 1d, lateness: 1s}, totals: "),
      totals("aggregate: {by: k, window: {time: v, gap: 2s, lateness: 3s}, totals: "),
      totals("annotate: {by: k, over: so_far, set: "),
      totals("annotate: {by: k, over: so_far, last: 2, set: "),
      "annotate: {over: so_far, set: {p: previous(o), q: 'previous(v, 2)', r: rank(k)}}",
      "annotate: {by: k, set: {s: sum(v), n: next(v)}}",
      "tally: {totals: {s: sum(v)}}, each: {array: l, steps: [tally: {totals: {t: max(v)}}]}",
      "group: {by: k, window: {time: v, gap: 2s}}",
      "group: {window: {time: v, size: 90m, every: 20m, zone: Europe/Oslo, lateness: 1s}}",
      totals("aggregate: {by: k, window: {time: v, size: 6h, zone: Europe/Oslo}, totals: "),
      "group: {by: k, method: top_one, sorted: true}",
      "sort: [k, v], limit: {count: 3}",
      "limit: {count: 1, by: k}, dedupe: k",
      "dedupe: {by: k, changes: o, time: v, within: 3s}",
      "dedupe: {by: k, keep: newest, time: v, merge: true, audit: rest}",
      "dedupe: {by: 'k, v', match: any}",
      "spread: {by: k, name: v, value: o}",
      "spread: {by: k, name: v, value: sum(v)}",
      "stack: {table: t, into: r}, join: {table: t, key: k, kind: full, into: j}",
      "diff: {table: t, key: k}",
      "join_array: {value: k, across_records: true}",
  };
  for (std::string& steps : pipelines) {
    steps = absl::StrCat("{on_error: reject, tables: {t: [{k: 1}, {k: 5}]}, steps: [", steps, "]}");
  }
  return pipelines;
}

constexpr absl::string_view kStateRecords = R"({"k":1,"v":1.5,"o":{"a":[1]},"l":[{"v":2}]}
{"k":1,"v":4,"o":"é"}
{"k":"10","v":1e40,"o":null}
{"k":"9","v":3}
)";

// Its records are one message with an unknown field, in a state that has it changed and unchanged.
constexpr absl::string_view kTypedPipeline =
    "{on_error: reject, types: {input: M}, steps: [dedupe: {by: k, keep: last}, none]}";
constexpr absl::string_view kChangingPipeline =
    "{on_error: reject, types: {input: M}, steps: [map: {set: {k: k + 1}}, sort: k]}";

const Schema& SchemaOfState() {
  static const auto* const kSchema = new Schema(R"(syntax = "proto3";
      message M { int32 k = 1; float f = 2; repeated M l = 3; map<string, int32> m = 4; M o = 5; })");
  return *kSchema;
}

constexpr absl::string_view kStateMessages =
    "\n\x18\x08\x01\x15\x01\x01\xC0\x7F\x1A\x02\x08\x02\x22\x05\n\x01z\x10\x01\x2A\x02\x08\x03\x78"
    "\x01";

// A state of one block, without its envelope.
std::string ContentOf(const Outcome& saved) {
  constexpr size_t kBefore = 16;
  constexpr size_t kAfter = 12;
  Require(saved.status.ok(), saved);
  return saved.state.substr(kBefore, saved.state.size() - kBefore - kAfter);
}

std::string Sealed(absl::string_view content) {
  std::string state;
  StateSender sender([&](absl::string_view part) {
    absl::StrAppend(&state, part);
    return absl::OkStatus();
  });
  sender.Add(content).IgnoreError();
  sender.Finish().IgnoreError();
  return state;
}

}  // namespace
}  // namespace sluice

// No mutation would get past a checksum or a digest, so the input is a list of edits to the content
// of a real state, which is then sealed again. The first byte picks the pipeline, and the second
// the conditions. An edit is a place in two bytes, a kind, and a byte.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sluice;  // NOLINT(google-build-using-namespace)
  static const auto* const kPipelines = new std::vector(StatefulPipelines());
  if (size < 2) return 0;
  const size_t choice = data[0] % (kPipelines->size() + 2);
  const bool is_typed = choice >= kPipelines->size();
  const std::string pipeline =
      !is_typed ? (*kPipelines)[choice]
                : std::string(choice % 2 == 0 ? kTypedPipeline : kChangingPipeline);
  const absl::string_view records = is_typed ? kStateMessages : kStateRecords;
  const v1::Encoding other = is_typed ? v1::ENCODING_MESSAGES : v1::ENCODING_CSV;
  Conditions conditions{.limits = {.call_memory = (data[1] & 1) != 0 ? 1 : kMiB},
                        .input_encoding = is_typed ? v1::ENCODING_MESSAGES : v1::ENCODING_JSON,
                        .output_encoding = (data[1] & 2) != 0 ? other : v1::ENCODING_JSON,
                        .saves = true,
                        .descriptors = is_typed ? SchemaOfState().descriptors : ""};
  RunChecked("- none", "", {.state = std::string(TextOf(data + 2, size - 2))});

  std::string content = ContentOf(RunPipeline(pipeline, records, conditions));
  for (size_t at = 2; at + 4 <= size && !content.empty(); at += 4) {
    const size_t place = content.size() - 1 - LoadAt<uint16_t>(data + at) % content.size();
    const auto byte = static_cast<char>(data[at + 3]);
    const int kind = data[at + 2] % 4;
    if (kind == 0) content[place] = byte;
    if (kind == 1) content.insert(place, 1, byte);
    if (kind == 2) content.erase(place, 1 + data[at + 3] % 8);
    if (kind == 3) content.insert(place, content.substr(place, data[at + 3]));
  }

  // What it takes it must be able to go on from, save again, and finish.
  conditions.state = Sealed(content);
  const Outcome resumed = RunChecked(pipeline, records, conditions);
  if (!resumed.status.ok()) return 0;
  conditions.state = resumed.state;
  conditions.saves = false;
  RunChecked(pipeline, "", conditions);
  return 0;
}
