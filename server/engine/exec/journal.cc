#include "engine/exec/journal.h"

#include <ranges>

#include "absl/container/inlined_vector.h"
#include "base/status_macros.h"

namespace sluice {
namespace {

constexpr size_t kFullBytes = 1536 * kKiB;

// Stops the lane. No caller sees it, because replaying the last event fails first.
absl::Status JournalStopped() { return absl::AbortedError("the journal stopped"); }

RecordError ReadError(const char*& at) {
  RecordError error{std::string(ReadPart(at))};
  for (size_t left = ReadVarint(at); left > 0; --left) error.reasons.emplace_back(ReadPart(at));
  return error;
}

}  // namespace

absl::Status Journal::Add(OutputId output, Record record, Evaluator& /*evaluator*/) {
  events_.push_back({Keep(record), output});
  return HandOverIfFull();
}

absl::Status Journal::Reject(const std::string& step, Record record, const RecordError& error,
                             Evaluator& /*evaluator*/) {
  const Record kept = Keep(record);
  bytes_.AppendPart(error.cause);
  bytes_.AppendVarint(error.reasons.size());
  for (const std::string& reason : error.reasons) bytes_.AppendPart(reason);
  events_.push_back({.record = kept, .rejected_by = &step});
  return stops_at_errors_ ? JournalStopped() : HandOverIfFull();
}

absl::Status Journal::RejectInput(const BadRecord& bad, int64_t position,
                                  Evaluator& /*evaluator*/) {
  bad_records_.push_back(bad);
  events_.push_back({{Value::Error(), position}});
  return stops_at_errors_ || !bad.resumable ? JournalStopped() : HandOverIfFull();
}

Record Journal::Keep(Record record) {
  if (lane_.IsDecoded(record.value)) return record;
  Pack(record.value, bytes_);
  return {Value(), record.position};
}

absl::Status Journal::HandOverIfFull() {
  return bytes_.size() + events_.size() * sizeof(Event) < kFullBytes ? absl::OkStatus()
                                                                     : hand_over_();
}

// Only records that are as they were decoded can be looked at ahead.
void Journal::Prefetch(size_t first, Lane& lane, size_t step) const {
  absl::InlinedVector<Value, Lane::kPrefetchWindow> records;
  for (const Event& event :
       events_ | std::views::drop(first) | std::views::take(Lane::kPrefetchWindow)) {
    if (event.record.value.is_object()) records.push_back(event.record.value);
  }
  lane.PrefetchAt(step, records);
}

absl::Status Journal::Replay(Lane& lane, size_t step, const FieldSet& reads) {
  Evaluator& evaluator = lane.evaluator();
  const char* at = bytes_.data();
  auto bad = bad_records_.begin();
  const bool prefetches = lane.prefetches(step);
  for (size_t number = 0; const Event& event : events_) {
    if (prefetches && number++ % Lane::kPrefetchWindow == 0) Prefetch(number - 1, lane, step);
    const Arena::Scope scope(evaluator.arena());
    Record record = event.record;
    if (record.value.is_missing()) record.value = evaluator.Unpack(at, reads);
    if (record.value.failed()) {
      RETURN_IF_ERROR(lane.RejectInput(*bad++, record.position));
    } else if (event.rejected_by != nullptr) {
      RETURN_IF_ERROR(lane.Reject(step, *event.rejected_by, record, ReadError(at)));
    } else {
      RETURN_IF_ERROR(lane.Resume(step, event.output, record));
    }
  }
  events_.clear();
  bytes_.Clear();
  bad_records_.clear();
  return absl::OkStatus();
}

}  // namespace sluice
