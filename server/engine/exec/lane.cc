#include "engine/exec/lane.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/container/inlined_vector.h"
#include "base/prefetch.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "engine/exec/link.h"
#include "steps/windows/sources.h"

namespace sluice {

// What a step sees of its lane.
class alignas(kCacheLine) Lane::StepLink final : public Link {
 public:
  StepLink(Lane& lane, size_t number, size_t step)
      : Link(lane.evaluator_, number, lane.context_.cancellation, lane.context_.trace),
        lane_(lane),
        step_(step),
        label_(lane.context_.steps[step].label) {}

  // Once the step's input has ended, each result counts as a record for the stopwatch.
  void set_is_source() { is_source_ = true; }
  void set_veto(absl::Status veto) { veto_ = std::move(veto); }

  // Puts the step's name to a failure that has none yet.
  [[gnu::cold]] absl::Status Blame(const absl::Status& status, int64_t position) const {
    Problem problem = ProblemOf(status);
    if (problem.kind == ProblemKind::kNone || !problem.step.empty()) return status;
    problem.step = label_;
    if (problem.position == 0) problem.position = position;
    if (problem.position == Problem::kNoRecord) problem.position = 0;
    lane_.context_.bindings.secrets.Hide(problem.message);
    return Failure(problem);
  }

  absl::Status Emit(Record record) override {
    if (is_source_) {
      RETURN_IF_ERROR(veto_);
      lane_.stopwatch_.NextRecord();
    }
    if (!CountResult(record.value)) [[unlikely]]
      RETURN_IF_ERROR(Blame(Inspect(record.value), record.position));
    return lane_.Enter(step_ + 1, record);
  }

  absl::Status RejectAll(Record record, uint64_t inputs) override {
    if (!evaluator().aborted().ok()) return Blame(evaluator().aborted(), record.position);
    Count(Fate::kRejected, inputs);
    // Later steps may run first, with the same evaluator.
    RecordError error = evaluator().error();
    lane_.context_.bindings.secrets.Hide(error.cause);
    return lane_.Reject(step_ + 1, label_, record, error);
  }

 private:
  absl::Status EmitNamed(OutputId output, Record record) override {
    return lane_.EmitNamed(step_ + 1, output, record);
  }

  Lane& lane_;
  size_t step_;
  const std::string& label_;
  bool is_source_ = false;
  absl::Status veto_;
};

template <typename Work>
[[gnu::always_inline]] inline absl::Status Lane::As(size_t step, int64_t position, Work work) {
  StepLink& link = links_[step];
  evaluator_.observations().set_position(position);
  auto* const before = stopwatch_.Switch(link.time());
  absl::Status status = CatchOutOfMemory([&] { return work(*context_.operators[step], link); });
  stopwatch_.Switch(before);
  if (!status.ok()) [[unlikely]]
    status = link.Blame(status, position);
  return status;
}

template <typename Work>
[[gnu::always_inline]] inline absl::Status Lane::Untimed(Work work) {
  auto* const before = stopwatch_.Switch(nullptr);
  absl::Status status = work();
  stopwatch_.Switch(before);
  return status;
}

[[gnu::always_inline]] inline absl::Status Lane::Enter(size_t step, Record record) {
  if (step == route_.end)
    return Untimed([&] { return route_.outlet->Add(OutputId::kNone, record, evaluator_); });
  return As(step, record.position,
            [&](Operator& next, Link& link) { return next.Push(record, link); });
}

Lane::Lane(const LaneContext& context, size_t number)
    : context_(context), evaluator_(context.limits, context.cancellation, context.bindings) {
  links_.reserve(context.steps.size());
  for (size_t step = 0; step < context.steps.size(); ++step)
    links_.emplace_back(*this, number, step);
  evaluator_.observations() = Observations(context.plan.probes.size());
}

Lane::~Lane() = default;

void Lane::BeginMorsel(uint64_t morsel, const Route& route) {
  evaluator_.observations().set_morsel(morsel);
  route_ = route;
  decoded_record_ = {};
}

void Lane::Adopt(std::unique_ptr<DecodedMorsel>& morsel, size_t bytes) {
  morsel_.swap(morsel);
  ChainFor(bytes);
}

size_t Lane::Decode(const Chunks& chunks, const Lane& runner) {
  if (morsel_ == nullptr) morsel_ = std::make_unique<DecodedMorsel>();
  Decoded& decoded = morsel_->decoded;
  morsel_->arena.Reset();
  size_t bytes = 0;
  for (const auto& chunk : chunks) bytes += chunk->bytes();
  const KernelChain* const chain = ChainFor(bytes);
  // Each of the first records is read twice, which only a large input makes up for.
  const bool gives_shells =
      chain != nullptr && bytes >= 16 * context_.limits.batch_rows && runner.prefers_shells_;
  decoded.Clear(gives_shells ? &chain->wanted() : nullptr);
  for (const auto& chunk : chunks) {
    if (decoded.has_ended()) break;
    chunk->Decode(context_.ReadsFrom(0), {context_.limits, evaluator_.parser(), morsel_->arena},
                  decoded);
  }
  return decoded.records.size();
}

KernelChain* Lane::ChainFor(size_t bytes) {
  const Limits& limits = context_.limits;
  if (chain_ == nullptr && bytes >= 4 * limits.batch_rows && limits.batch_rows > 0 &&
      limits.optimizes && context_.trace == 0) {
    chain_ = std::make_unique<KernelChain>(
        context_.steps, context_.operators, context_.plan.columns, context_.ReadsFrom(0),
        evaluator_, [this](Rows rows) {
          links_[chain_->size() - 1].CountPassed(rows.size());
          return Untimed([&] { return PassOn(chain_->batch(), rows); });
        });
  }
  return chain_ != nullptr && chain_->size() > 0 ? chain_.get() : nullptr;
}

absl::Status Lane::RunDecoded(int64_t first_position) {
  const Decoded& decoded = morsel_->decoded;
  KernelChain* const chain = ChainFor(0);
  bad_records_ = 0;
  for (size_t first = 0, size = 0; first < decoded.records.size(); first += size) {
    RETURN_IF_ERROR(context_.cancellation.Check());
    const Arena::Scope scope(evaluator_.arena());
    size_t alone = decoded.records.size();
    size = chain == nullptr
               ? 0
               : chain->Begin(decoded, first, first_position + static_cast<int64_t>(first), alone);
    RETURN_IF_ERROR(size > 0 ? RunBatch(chain->batch())
                             : RunAlone(first, first + alone, first_position));
    if (size == 0) size = alone;
  }
  if (chain != nullptr) prefers_shells_ = chain->prefers_shells();
  return context_.cancellation.Check();
}

absl::Status Lane::RunAlone(size_t first, size_t end, int64_t first_position) {
  const Decoded& decoded = morsel_->decoded;
  const std::span<const Value> records = std::span(decoded.records).first(end);
  const bool prefetches =
      decoded.bad.empty() && decoded.rows_with_cells == 0 && end > kPrefetchWindow;
  for (size_t i = first; i < end; ++i) {
    if (i % kPrefetchWindow == 0 && prefetches)
      Prefetch(records.subspan(i, std::min(kPrefetchWindow, end - i)));
    const Arena::Scope scope(evaluator_.arena());
    // A morsel's values may not fit the nearest caches. An object's header precedes its fields.
    PrefetchLines(records[std::min(i + 4, end - 1)].fields().data(), /*offset=*/-32, /*lines=*/3);
    Value record = decoded_record_ = records[i];
    if (i < decoded.rows_with_cells && record.is_shell())
      record = Expand(record, context_.ReadsFrom(0), evaluator_.parser(), evaluator_.arena());
    RETURN_IF_ERROR(RunRecord({record, first_position + static_cast<int64_t>(i)}));
  }
  return absl::OkStatus();
}

[[gnu::always_inline]] inline absl::Status Lane::RunRecord(Record record) {
  if (record.value.failed()) [[unlikely]]
    return RejectInput(morsel_->decoded.bad[bad_records_++], record.position);
  ++records_;
  stopwatch_.NextRecord();
  return Enter(0, record);
}

absl::Status Lane::RunBatch(RowBatch& batch) {
  // What each step has kept, and has yet to commit.
  struct Pending {
    Rows rows;
    RowBatch::Commit commit;

    // Takes the rows before `end`, and forgets that one.
    Rows TakeBefore(size_t end) {
      size_t count = end > rows.back() ? rows.size() : 0;
      while (count < rows.size() && rows[count] < end) ++count;
      const size_t skipped = count < rows.size() && rows[count] == end ? 1 : 0;
      return std::exchange(rows, rows.subspan(count + skipped)).first(count);
    }
  };
  const size_t steps = chain_->size();
  absl::InlinedVector<Pending, 8> pending(steps + 1);
  std::vector<RowBatch::Exit>& exits = batch.exits();
  stopwatch_.Attend();
  for (size_t step = 0; step < steps && !batch.rows().empty(); ++step) {
    const Evaluator::Rehearsal rehearsal(evaluator_, batch.columns());
    batch.set_step(step);
    RETURN_IF_ERROR(As(step, 0, [&](Operator& own, Link& link) {
      pending[step].commit = own.Rehearse(batch, link);
      return absl::OkStatus();
    }));
    pending[step].rows = batch.rows();
    const auto [dropped, fate] = batch.TakeDropped();
    links_[step].Count(fate, dropped);
  }
  const StepTraits& last = context_.steps[steps - 1].traits;
  const bool is_held = last.gathers || last.is_ordered;
  if (!is_held) pending[steps].rows = batch.rows();

  // A flagged row is counted when it goes through by itself.
  size_t flagged = 0;
  for (size_t step = steps; step-- > 0;) {
    if (step + 1 < steps || !is_held) links_[step].CountPassed(pending[step].rows.size() - flagged);
    flagged += std::ranges::count_if(exits, [&](const RowBatch::Exit& exit) {
      return exit.step == step && exit.output == OutputId::kNone;
    });
  }
  records_ += batch.columns().size - flagged;

  std::ranges::sort(exits, {}, &RowBatch::Exit::row);
  evaluator_.set_discount(evaluator_.arena().bytes());
  const absl::Cleanup undiscount = [this] { evaluator_.set_discount(0); };
  for (size_t next = 0; next <= exits.size(); ++next) {
    const bool is_last = next == exits.size();
    const RowBatch::Exit exit = is_last ? RowBatch::Exit{UINT16_MAX} : exits[next];
    for (size_t step = 0; step <= steps; ++step) {
      Pending& own = pending[step];
      // The steps before the one that sent it away have taken a row that isn't flagged.
      const bool has_taken = exit.output != OutputId::kNone;
      if (own.rows.empty() || (step < steps && (own.commit == nullptr || has_taken))) continue;
      const Rows rows = own.TakeBefore(exit.row);
      if (rows.empty()) continue;
      rows.size() < kPrefetchWindow ? stopwatch_.NextRecord() : stopwatch_.Attend();
      RETURN_IF_ERROR(
          step == steps ? PassOn(batch, rows)
                        : As(step, batch.PositionOf(rows.front()),
                             [&](Operator& /*own*/, Link& /*link*/) { return own.commit(rows); }));
    }
    if (is_last) break;
    const Arena::Scope scope(evaluator_.arena());
    const bool is_read = exit.output == OutputId::kNone || !route_.outlet->takes_shells();
    decoded_record_ = batch.UnreadOriginalAt(exit.row);
    const Record record{is_read ? batch.OriginalAt(exit.row) : decoded_record_,
                        batch.PositionOf(exit.row)};
    RETURN_IF_ERROR(exit.output == OutputId::kNone ? RunRecord(record)
                                                   : EmitNamed(exit.step + 1, exit.output, record));
  }
  chain_->End(flagged);
  return absl::OkStatus();
}

absl::Status Lane::PassOn(RowBatch& batch, Rows rows) {
  const size_t step = chain_->size();
  const bool is_output = step == context_.steps.size() && step == route_.end;
  const bool is_read = !is_output || !route_.outlet->takes_shells();
  const RecordColumns records = batch.records();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (is_output) i += route_.outlet->AddRows(records, rows.subspan(i));
    if (i == rows.size()) break;
    const Arena::Scope scope(evaluator_.arena());
    decoded_record_ = batch.UnreadOriginalAt(rows[i]);
    stopwatch_.NextRecord();
    RETURN_IF_ERROR(Enter(step, {batch.RecordAt(rows[i], is_read), batch.PositionOf(rows[i])}));
  }
  return absl::OkStatus();
}

void Lane::Prefetch(std::span<const Value> records) {
  for (size_t step = 0; step < route_.stage_end; ++step) {
    // It is of no use to a step that few records reach.
    if (context_.steps[step].prefetches &&
        (step == 0 || 2 * links_[step - 1].results() >= records_))
      PrefetchAt(step, records);
  }
}

void Lane::PrefetchAt(size_t step, std::span<const Value> records) {
  const Arena::Scope scope(evaluator_.arena());
  context_.operators[step]->Prefetch(records, links_[step]);
}

absl::Status Lane::Start(size_t step) {
  stopwatch_.Attend();
  return As(step, 0, [](Operator& own, Link& link) { return own.Start(link); });
}

absl::Status Lane::Checkpoint(size_t step, std::optional<Nanos> clock) {
  stopwatch_.Attend();
  return As(step, 0, [&](Operator& own, Link& link) { return own.Checkpoint(clock, link); });
}

absl::Status Lane::Finish(size_t step, absl::Status veto) {
  stopwatch_.Attend();
  links_[step].set_veto(std::move(veto));
  links_[step].set_is_source();
  return As(step, 0, [](Operator& own, Link& link) { return own.Finish(link); });
}

absl::Status Lane::EmitPart(size_t step, size_t part) {
  links_[step].set_is_source();
  return As(step, 0, [&](Operator& own, Link& link) { return own.EmitPart(part, link); });
}

absl::Status Lane::FlushPending(size_t step) {
  for (; step < route_.stage_end; ++step) {
    if (!context_.steps[step].traits.is_ordered) continue;
    stopwatch_.Attend();
    RETURN_IF_ERROR(As(step, 0, [](Operator& own, Link& link) { return own.FlushPending(link); }));
  }
  return absl::OkStatus();
}

absl::Status Lane::Resume(size_t step, OutputId output, Record record) {
  if (output != OutputId::kNone) return EmitNamed(step, output, record);
  stopwatch_.NextRecord();
  return Enter(step, record);
}

// Later steps may still hold earlier records. Whatever those add to an output, or whatever error
// they meet, must come first.

absl::Status Lane::EmitNamed(size_t next_step, OutputId output, Record record) {
  const auto shares = [&](const PlannedStep& later) {
    return std::ranges::count(later.traits.outputs, output) > 0;
  };
  if (std::ranges::any_of(context_.steps.subspan(next_step), shares))
    RETURN_IF_ERROR(FlushPending(next_step));
  return Untimed([&] { return route_.outlet->Add(output, record, evaluator_); });
}

absl::Status Lane::Reject(size_t step, const std::string& label, Record record,
                          const RecordError& error) {
  RETURN_IF_ERROR(FlushPending(step));
  if (route_.sources != nullptr) route_.sources->NoteMishap();
  return Untimed([&] { return route_.outlet->Reject(label, record, error, evaluator_); });
}

absl::Status Lane::RejectInput(const BadRecord& bad, int64_t position) {
  RETURN_IF_ERROR(FlushPending(0));
  if (route_.sources != nullptr) route_.sources->NoteMishap();
  return route_.outlet->RejectInput(bad, position, evaluator_);
}

void Lane::Shrink() {
  morsel_ = nullptr;
  evaluator_.arena().Release();
}

void Lane::AddCountsTo(Counts& counts) {
  if (!links_.empty()) counts.steps.front().in += records_;
  for (size_t step = 0; step < links_.size(); ++step) links_[step].AddCountsTo(counts.steps[step]);
  counts.observations.Merge(evaluator_.observations());
}

}  // namespace sluice
