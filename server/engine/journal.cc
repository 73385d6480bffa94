#include "engine/journal.h"

#include <functional>

#include "base/prefetch.h"
#include "base/problem.h"
#include "base/status_macros.h"

namespace sluice {
namespace {

constexpr size_t kMaxBytes = 16 * Chunk::kTargetBytes;

// Stops the lane. It never leaves the journal, because replaying the last event fails first.
absl::Status Stop() { return absl::AbortedError("the journal stopped"); }

}  // namespace

bool Journal::Record(const Chunk& chunk, Lane& lane, bool stops_at_errors) {
  chunk_text_ = chunk.text();
  stops_at_errors_ = stops_at_errors;
  events_.reserve(512);
  lane.set_outlet(*this);
  end_ = lane.Run(chunk);
  counts_ = lane.TakeCounts();
  return !overflowed_;
}

absl::Status Journal::Replay(Lane& lane, Outlet& outlet) const {
  const int64_t before = lane.records();
  lane.AddCounts(counts_);
  constexpr size_t kLookAhead = 16;
  for (size_t i = 0; i < events_.size(); ++i) {
    // Another core wrote it.
    if (i + 2 * kLookAhead < events_.size()) Prefetch(events_[i + 2 * kLookAhead].entry.key.data());
    if (i + kLookAhead < events_.size() && events_[i + kLookAhead].type == Event::Type::kHeld) {
      lane.Foresee(events_[i + kLookAhead].step, events_[i + kLookAhead].entry.key);
    }
    RETURN_IF_ERROR(Send(events_[i], before + events_[i].entry.position, lane, outlet));
  }
  if (end_.ok()) return end_;
  Problem problem = ProblemOf(end_);
  problem.position += before;
  return problem.kind == ProblemKind::kNone ? end_ : Failure(problem);
}

absl::Status Journal::Send(const Event& event, int64_t position, Lane& lane, Outlet& outlet) const {
  const Entry& entry = event.entry;
  if (event.type == Event::Type::kResult) return outlet.OnResultJson(entry.json, position);
  if (event.type == Event::Type::kHeld)
    return outlet.OnHeld(event.step, {entry.key, entry.note, entry.json, position});
  if (event.type == Event::Type::kBadRecord)
    return outlet.OnBadRecord(bad_records_[event.number], position);
  const Arena::Scope scope(lane.evaluator().arena());
  const Row row{lane.evaluator().Reparse(entry.json), position};
  RETURN_IF_ERROR(lane.evaluator().aborted());
  return event.type == Event::Type::kNamed
             ? outlet.OnNamed(event.step, static_cast<OutputId>(event.number), row)
             : outlet.OnRejected(event.step, row, entry.note);
}

absl::Status Journal::OnResult(Row row) {
  return Add(Event::Type::kResult, 0, 0, {.json = Keep(row.record), .position = row.position});
}

absl::Status Journal::OnResultJson(absl::string_view json, int64_t position) {
  return Add(Event::Type::kResult, 0, 0, {.json = Keep(json), .position = position});
}

absl::Status Journal::OnNamed(size_t step, OutputId output, Row row) {
  return Add(Event::Type::kNamed, step, static_cast<uint32_t>(output),
             {.json = Keep(row.record), .position = row.position});
}

absl::Status Journal::OnHeld(size_t step, const Entry& entry) {
  return Add(Event::Type::kHeld, step, 0,
             {Keep(entry.key), Keep(entry.note), Keep(entry.json), entry.position});
}

absl::Status Journal::OnRejected(size_t step, Row row, absl::string_view cause) {
  RETURN_IF_ERROR(
      Add(Event::Type::kRejected, step, 0, {"", Keep(cause), Keep(row.record), row.position}));
  return stops_at_errors_ ? Stop() : absl::OkStatus();
}

absl::Status Journal::OnBadRecord(const BadRecord& bad, int64_t position) {
  bad_records_.emplace_back(bad).text = Keep(bad.text);
  RETURN_IF_ERROR(Add(Event::Type::kBadRecord, 0, bad_records_.size() - 1, {.position = position}));
  return stops_at_errors_ || !bad.resumable ? Stop() : absl::OkStatus();
}

absl::Status Journal::Add(Event::Type type, size_t step, uint32_t number, const Entry& entry) {
  events_.push_back({type, static_cast<uint16_t>(step), number, entry});
  overflowed_ = arena_.bytes() + events_.size() * sizeof(Event) > kMaxBytes;
  return overflowed_ ? Stop() : absl::OkStatus();
}

absl::string_view Journal::Keep(absl::string_view text) {
  const bool in_chunk = std::less_equal<>()(chunk_text_.begin(), text.begin()) &&
                        std::less_equal<>()(text.end(), chunk_text_.end());
  return in_chunk ? text : arena_.Copy(text);
}

absl::string_view Journal::Keep(Value record) {
  const absl::string_view source = record.source();
  return source.empty() ? record.Json(arena_) : Keep(source);
}

}  // namespace sluice
