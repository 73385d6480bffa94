#include "engine/lane.h"

#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

absl::Status Blame(const absl::Status& status, const std::string& label, int64_t position) {
  Problem problem = ProblemOf(status);
  if (problem.kind == ProblemKind::kNone || !problem.step.empty()) return status;
  problem.step = label;
  problem.position = position;
  return Failure(problem);
}

}  // namespace

void Counts::Merge(const Counts& later, size_t max_trace) {
  for (size_t i = 0; i < steps.size(); ++i) {
    const StepCounts& more = later.steps[i];
    steps[i].in += more.in;
    steps[i].out += more.out;
    for (size_t fate = 0; fate < more.fates.size(); ++fate)
      steps[i].fates[fate] += more.fates[fate];
    steps[i].time += more.time;
    for (const std::string& json : more.trace) {
      if (steps[i].trace.size() < max_trace) steps[i].trace.push_back(json);
    }
    steps[i].warnings.Merge(more.warnings, records);
  }
  observations.Merge(later.observations, records);
  records += later.records;
}

template <typename Work>
absl::Status Lane::As(size_t step, int64_t position, Work work) {
  evaluator_.set_position(position);
  auto* const before = stopwatch_.Switch(&counts_.steps[step].time);
  absl::Status status = work();
  stopwatch_.Switch(before);
  if (!status.ok()) status = Blame(status, course_.planned[step].label, position);
  return status;
}

template <typename Work>
absl::Status Lane::Untimed(Work work) {
  auto* const before = stopwatch_.Switch(nullptr);
  absl::Status status = work();
  stopwatch_.Switch(before);
  return status;
}

// What a step sees of its lane.
class Lane::Link final : public Output {
 public:
  Link(Lane& lane, size_t step) : Output(lane.evaluator_), lane_(lane), step_(step) {}

  void MoveFatesTo(StepCounts& counts) {
    for (size_t fate = 0; fate < counts.fates.size(); ++fate)
      counts.fates[fate] += std::exchange(fates()[fate], 0);
  }

  // Outside Push() and Gather(), each result counts as a record for the stopwatch.
  void set_in_bulk(bool in_bulk) { in_bulk_ = in_bulk; }

  absl::Status Emit(Row row) override {
    RETURN_IF_ERROR(Admit(row.record.json_size(), row.record.depth(), row.position));
    if (is_traced()) Trace(row.record.Json(arena()));
    return lane_.Enter(step_ + 1, row);
  }

  absl::Status EmitJson(absl::string_view json, int64_t position) override {
    RETURN_IF_ERROR(Admit(json.size(), 0, position));
    if (is_traced()) Trace(json);
    return lane_.EnterJson(step_ + 1, json, position);
  }

  absl::Status EmitTo(OutputId output, Row row) override {
    if (output == OutputId::kNone) return absl::OkStatus();
    return lane_.Untimed([&] { return lane_.outlet_->OnNamed(step_, output, row); });
  }

  void StandAt(int64_t position) override { lane_.outlet_->OnStandAt(position); }

  absl::Status Hold(const Entry& entry) override { return lane_.outlet_->OnHeld(step_, entry); }

  absl::Status RejectAll(Row row, uint64_t inputs) override {
    if (!evaluator().aborted().ok()) return Blame(evaluator().aborted(), label(), row.position);
    Count(Fate::kRejected, inputs);
    // The outlet may run later steps, which use the same evaluator.
    const std::string cause = evaluator().cause();
    return lane_.Untimed([&] { return lane_.outlet_->OnRejected(step_, row, cause); });
  }

  void Warn(const std::string& summary, int64_t position, const std::string& detail) override {
    lane_.counts_.steps[step_].warnings.Add(summary, position, 1, detail);
  }

 private:
  const std::string& label() const { return lane_.course_.planned[step_].label; }

  bool is_traced() const { return lane_.counts_.steps[step_].out <= lane_.course_.trace; }
  void Trace(absl::string_view json) {
    lane_.counts_.steps[step_].trace.push_back(Shorten(json, 4 * kKiB));
  }

  absl::Status Admit(size_t size, size_t depth, int64_t position) {
    const Limits& limits = lane_.course_.limits;
    if (size > limits.max_record) return Blame(TooLarge("the result", limits), label(), position);
    if (depth > limits.max_depth) return Blame(TooDeep("the result", limits), label(), position);
    if (in_bulk_) lane_.stopwatch_.NextRecord();
    ++lane_.counts_.steps[step_].out;
    return lane_.course_.cancellation.Check();
  }

  Lane& lane_;
  size_t step_;
  bool in_bulk_ = false;
};

class Lane::Visitor final : public RecordVisitor {
 public:
  explicit Visitor(Lane& lane) : lane_(lane) {}

  absl::Status OnRecord(Value record) override {
    lane_.stopwatch_.NextRecord();
    return lane_.Enter(0, {record, ++lane_.counts_.records});
  }

  absl::Status OnBadRecord(const BadRecord& bad) override {
    return lane_.outlet_->OnBadRecord(bad, ++lane_.counts_.records);
  }

 private:
  Lane& lane_;
};

Lane::Lane(const Course& course)
    : course_(course),
      evaluator_(course.limits, course.cancellation, course.params),
      parser_(course.limits.max_depth) {
  links_.reserve(course.planned.size());
  for (size_t step = 0; step < course.planned.size(); ++step) links_.emplace_back(*this, step);
  counts_.steps.resize(links_.size());
  evaluator_.observations() = Observations(course.plan.probes.size());
}

Lane::~Lane() = default;

Counts Lane::TakeCounts() {
  for (size_t step = 0; step < links_.size(); ++step) links_[step].MoveFatesTo(counts_.steps[step]);
  counts_.observations =
      std::exchange(evaluator_.observations(), Observations(course_.plan.probes.size()));
  return std::exchange(counts_, {.steps = std::vector<StepCounts>(links_.size())});
}

void Lane::AddCounts(const Counts& later) {
  std::swap(counts_.observations, evaluator_.observations());
  counts_.Merge(later, course_.trace);
  std::swap(counts_.observations, evaluator_.observations());
}

absl::Status Lane::Run(const Chunk& chunk) {
  RETURN_IF_ERROR(course_.cancellation.Check());
  Visitor visitor(*this);
  return chunk.Decode({course_.limits, parser_, evaluator_.arena()}, visitor);
}

absl::Status Lane::RunJson(absl::string_view json) {
  RETURN_IF_ERROR(course_.cancellation.Check());
  stopwatch_.NextRecord();
  return EnterJson(0, json, ++counts_.records);
}

absl::Status Lane::Start(size_t step) {
  stopwatch_.Attend();
  return As(step, 0, [&] { return course_.steps[step]->Start(links_[step]); });
}

absl::Status Lane::Gather(size_t step, const Entry& entry) {
  const Arena::Scope scope(evaluator_.arena());
  if (stopwatch_.idle()) stopwatch_.NextRecord();
  return As(step, entry.position, [&] { return course_.steps[step]->Gather(entry, links_[step]); });
}

absl::Status Lane::CatchUp(size_t step) {
  stopwatch_.Attend();
  return As(step, 0, [&] { return course_.steps[step]->CatchUp(links_[step]); });
}

absl::Status Lane::Finish(size_t step) {
  stopwatch_.Attend();
  links_[step].set_in_bulk(true);
  return As(step, 0, [&] { return course_.steps[step]->Finish(links_[step]); });
}

absl::Status Lane::Enter(size_t step, Row row) {
  if (step == links_.size()) return Untimed([&] { return outlet_->OnResult(row); });
  ++counts_.steps[step].in;
  return As(step, row.position, [&] { return course_.steps[step]->Push(row, links_[step]); });
}

absl::Status Lane::EnterJson(size_t step, absl::string_view json, int64_t position) {
  if (step == links_.size()) return Untimed([&] { return outlet_->OnResultJson(json, position); });
  const Arena::Scope scope(evaluator_.arena());
  const Value record = evaluator_.Reparse(json);
  return record.failed() ? evaluator_.aborted() : Enter(step, {record, position});
}

}  // namespace sluice
