#include "steps/totals/running_totals.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "steps/operators/quiet_output.h"

namespace sluice {
namespace {

// What spilling one key's frames frees. Large ones stay in memory, since a key may have to come
// back for each of its records.
size_t SpillableBytes(std::span<const std::unique_ptr<Frame>> frames) {
  constexpr size_t kMostBytes = 16 * kKiB;
  size_t bytes = 0;
  for (const auto& frame : frames) bytes += frame == nullptr ? 0 : frame->bytes();
  return bytes <= kMostBytes ? bytes : 0;
}

}  // namespace

RunningPlan::RunningPlan(const Totals& totals, absl::FunctionRef<bool(const TotalCall&)> is_wanted,
                         uint64_t length)
    : length_(length) {
  size_t number = 0;
  size_t inputs = 0;
  for (const TotalCall& call : totals.calls()) {
    if (is_wanted(call))
      parts_.push_back({call.total->make({call, number, shape_}), number, inputs, &call});
    ++number;
    inputs += call.inputs.size();
  }
}

absl::Status CheckDistances(const Totals& totals, Evaluator& evaluator) {
  for (const TotalCall& call : totals.calls()) {
    if (!call.is_positional() || call.setting == nullptr || !SettingOf(call, evaluator).failed())
      continue;
    RETURN_IF_ERROR(evaluator.aborted());
    return Failure(ProblemKind::kPipeline, evaluator.cause());
  }
  return absl::OkStatus();
}

absl::StatusOr<Group> RunningTotals::GroupOf(absl::string_view key, Output& out) {
  if (groups_.IsDueToSpill(frame_bytes_)) [[unlikely]] {
    RETURN_IF_ERROR(groups_.Spill([this](Group group, Buffer& note) { WriteNote(group, note); }));
    frames_ = Vector<std::unique_ptr<Frame>>();
    frame_bytes_ = 0;
  }
  return groups_.FindOrAdd(
      key, [&](Group added, absl::string_view note) { AddFrames(added, note, out); });
}

bool RunningTotals::Advance(absl::string_view key, const Value* inputs, Output& out) {
  Evaluator& evaluator = out.evaluator();
  const absl::StatusOr<Group> group = GroupOf(key, out);
  if (!group.ok()) {
    evaluator.Abort(group.status());
    return false;
  }

  const std::span<const RunningPlan::Part> parts = plan_.parts();
  const Frames frames = FramesOf(*group);
  const auto frame_of = [&](size_t i) { return frames.empty() ? nullptr : frames[i].get(); };
  for (size_t i = 0; i < parts.size(); ++i) {
    const Value* own = inputs + parts[i].first_input;
    if (!(frame_of(i) != nullptr ? frame_of(i)->Admits(*group, own, evaluator)
                                 : parts[i].total->Admits(*group, own, evaluator)))
      return false;
  }
  ++group->size();
  // The record counts in every total, even if one of them has no result.
  bool has_results = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    const Value* own = inputs + parts[i].first_input;
    const Value result = frame_of(i) != nullptr ? frame_of(i)->Advance(*group, own, out)
                                                : parts[i].total->Advance(*group, own, out);
    evaluator.totals()[parts[i].number] = result;
    has_results = has_results && !result.failed();
  }
  if (!frames.empty()) Measure(*group);
  return has_results;
}

void RunningTotals::Measure(Group group) {
  const size_t bytes = SpillableBytes(FramesOf(group));
  frame_bytes_ += bytes - std::exchange(group.state<RunningPlan::Header>().frame_bytes, bytes);
}

absl::Status RunningTotals::Save(StateWriter& state) {
  QuietOutput out(state.evaluator());
  RETURN_IF_ERROR(groups_.ForEachKey([&](absl::string_view key) {
    ASSIGN_OR_RETURN(const Group group, GroupOf(key, out));
    state.BeginItem();
    state.WriteBytes(key);
    const Frames frames = FramesOf(group);
    for (size_t i = 0; i < plan_.parts().size(); ++i) {
      const bool has_frame = !frames.empty() && frames[i] != nullptr;
      has_frame ? frames[i]->Save(state) : plan_.parts()[i].total->Save(group, state);
    }
    state.WriteNumber(group.size());
    return state.status();
  }));
  state.EndList();
  return state.status();
}

absl::Status RunningTotals::Restore(StateReader& state, Output& out) {
  while (state.NextItem()) {
    const Arena::Scope scope(out.arena());
    ASSIGN_OR_RETURN(const Group group, GroupOf(state.ReadBytes(), out));
    if (!state.Require(group.size() == 0, "a repeated key")) break;
    const Frames frames = FramesOf(group);
    for (size_t i = 0; const RunningPlan::Part& part : plan_.parts()) {
      Frame* const frame = frames.empty() ? nullptr : frames[i++].get();
      frame != nullptr ? frame->Restore(group, *part.call, state, out)
                       : part.total->Restore(group, state, out);
    }
    if (!frames.empty()) Measure(group);
    group.size() = state.ReadNumber();
  }
  return state.status();
}

RunningTotals::Frames RunningTotals::FramesOf(Group group) {
  return needs_frames_ ? Frames(frames_).subspan(group.state<RunningPlan::Header>().first_frame,
                                                 plan_.parts().size())
                       : Frames();
}

void RunningTotals::AddFrames(Group group, absl::string_view note, Output& out) {
  if (!needs_frames_) return;
  group.state<RunningPlan::Header>() = {.first_frame = frames_.size()};
  if (auto large = large_frames_.extract(GroupCache::KeyOf(group))) {
    std::ranges::move(large.mapped(), std::back_inserter(frames_));
  } else {
    const char* saved = note.data();
    for (const RunningPlan::Part& part : plan_.parts()) {
      const auto& frame =
          frames_.emplace_back(part.total->NewFrame(plan_.length(), out.evaluator()));
      if (frame != nullptr && !note.empty()) frame->Load(ReadPart(saved), group, out);
    }
  }
  needs_frames_ =
      std::ranges::any_of(FramesOf(group), [](const auto& frame) { return frame != nullptr; });
}

void RunningTotals::WriteNote(Group group, Buffer& note) {
  const Frames frames = FramesOf(group);
  if (!frames.empty() && SpillableBytes(frames) == 0) {
    std::ranges::move(frames, std::back_inserter(large_frames_[GroupCache::KeyOf(group)]));
    return;
  }
  for (const auto& frame : frames) {
    if (frame != nullptr) note.AppendPart(frame->saved());
  }
}

}  // namespace sluice
