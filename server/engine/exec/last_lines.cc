#include "engine/exec/last_lines.h"

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/cord.h"
#include "base/problem.h"
#include "base/wording.h"

namespace sluice {
namespace {

constexpr absl::string_view kLastLinesPayload = "sluice.LastLines";
constexpr size_t kMaxLastLineBytes = 400;

// gRPC refuses trailers past 8 KiB. They hold the message percent-encoded, which can triple it, and
// the details in Base64, with the message twice more.
int64_t RoomForLines(const absl::Status& failure) {
  constexpr int64_t kTrailerBytes = 8192;
  constexpr int64_t kOtherHeaders = 600;
  constexpr int64_t kOtherDetails = 200;
  const int64_t message = std::ssize(failure.message());
  return (kTrailerBytes - kOtherHeaders - 3 * message) * 3 / 4 - 2 * message - kOtherDetails;
}

// One line, and how many later ones its step's trace or the logs have.
struct LineByAge {
  int age;
  bool is_log;
  int index;
  int64_t bytes;
};

std::vector<LineByAge> NewestFirst(const v1::Problem& lines) {
  constexpr int64_t kTagAndLength = 3;
  const auto bytes = [](const auto& line) {
    return static_cast<int64_t>(line.ByteSizeLong()) + kTagAndLength;
  };
  std::vector<LineByAge> all;
  for (int i = lines.logs_size() - 1; i >= 0; --i)
    all.push_back({lines.logs_size() - 1 - i, true, i, bytes(lines.logs(i))});
  for (int i = lines.trace_size() - 1, age = 0; i >= 0; --i) {
    const bool has_later =
        i + 1 < lines.trace_size() && lines.trace(i + 1).step() == lines.trace(i).step();
    age = has_later ? age + 1 : 0;
    all.push_back({age, false, i, bytes(lines.trace(i))});
  }
  std::ranges::stable_sort(all, {}, &LineByAge::age);
  return all;
}

}  // namespace

void AddTraceLines(std::span<const PlannedStep> steps, std::span<const StepCounts> counts,
                   uint64_t last_morsel, v1::Problem& lines) {
  for (size_t i = 0; i < std::min(steps.size(), counts.size()); ++i) {
    for (const StepCounts::Traced& result : counts[i].trace) {
      if (result.morsel > last_morsel) continue;
      v1::TraceLine& line = *lines.add_trace();
      line.set_step(steps[i].label);
      line.set_json(result.json);
    }
    AddTraceLines(steps[i].inner, counts[i].inner, last_morsel, lines);
  }
}

absl::Status WithLastLines(absl::Status failure, v1::Problem lines) {
  for (v1::TraceLine& line : *lines.mutable_trace())
    line.set_json(Shorten(line.json(), kMaxLastLineBytes));
  for (v1::LogLine& line : *lines.mutable_logs())
    line.set_text(Shorten(line.text(), kMaxLastLineBytes));

  std::vector<LineByAge> kept = NewestFirst(lines);
  int64_t room = RoomForLines(failure);
  kept.erase(
      std::ranges::find_if(kept, [&](const LineByAge& line) { return (room -= line.bytes) < 0; }),
      kept.end());
  std::ranges::sort(kept, {}, &LineByAge::index);
  v1::Problem fitting;
  for (const LineByAge& line : kept) {
    if (line.is_log) {
      *fitting.add_logs() = lines.logs(line.index);
    } else {
      *fitting.add_trace() = lines.trace(line.index);
    }
  }
  failure.SetPayload(kLastLinesPayload, absl::Cord(absl::string_view(fitting.SerializeAsString())));
  return failure;
}

v1::Problem ProblemForCaller(const absl::Status& failure) {
  v1::Problem problem = ToProto(ProblemOf(failure));
  if (const auto lines = failure.GetPayload(kLastLinesPayload))
    problem.MergeFromString(std::string(*lines));
  return problem;
}

}  // namespace sluice
