#include "engine/exec/scheduler.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/status_macros.h"
#include "base/worker_pool.h"
#include "engine/exec/journal.h"

namespace sluice {
namespace {

// How far each thread may run ahead of the last commit.
constexpr size_t kMorselsPerThread = 4;
// A morsel past this size has a large record, and runs alone so as not to multiply its memory.
constexpr size_t kLargeMorsel = 8 * Chunk::kTargetBytes;
// Decoded records may take many times their bytes, so with less memory free few are parked.
constexpr size_t kRoomToPark = 64 * kMiB;
// While the server has less in use, streams that wait for input keep their buffers.
constexpr size_t kMostKeptForSpeed = 32 * kMiB;
// A morsel that has encoded so many pieces waits until they are committed.
constexpr size_t kMostPieceBytes = 6 * ResultWriter::kPieceBytes;

// Stops a lane. No caller sees it, because an earlier failure goes first.
absl::Status Stop() { return absl::AbortedError("an earlier record has failed"); }

}  // namespace

struct Scheduler::Morsel {
  enum class State : uint8_t { kRunning, kParked, kFull, kDone };

  uint64_t number = 0;
  // It is some chunks, a window that becomes those, or else a part of what the step before the
  // stage has gathered.
  Chunks chunks;
  std::optional<FileWindow> window;
  uint32_t window_turn = 0;
  size_t bytes = 0;
  size_t source = 0;
  std::optional<size_t> part;
  // Known once it is decoded, and once it has started.
  size_t records = 0;
  int64_t first_position = 0;

  // The rest is for one that runs ahead of its commit.
  State state = State::kRunning;
  absl::Status status;
  std::vector<EncodedPiece> pieces;
  size_t piece_bytes = 0;
  // Once it has run, this is only memory that a journal may point into, and that can be used again.
  std::unique_ptr<DecodedMorsel> decoded;
  bool has_run = false;
  std::optional<Journal> journal;
};

// It outlives the scheduler while a helper waits for a thread.
struct Scheduler::Shared {
  std::mutex mutex;
  Scheduler* scheduler = nullptr;
};

Scheduler::Scheduler(const LaneContext& context, const Parallel& parallel, Outlet& outlet,
                     Results* results)
    : context_(context),
      parallel_(parallel),
      outlet_(outlet),
      results_(results),
      own_lane_(context, 0),
      shared_(std::make_shared<Shared>()) {
  shared_->scheduler = this;
  BeginStageAt(0);
}

Scheduler::~Scheduler() { Halt(); }

uint64_t Scheduler::Halt() {
  Lock lock(shared_->mutex);
  is_closing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [this] { return running_ == 0; });
  shared_->scheduler = nullptr;
  return morsels_.empty() ? last_morsel_ : morsels_.front()->number;
}

void Scheduler::BeginStageAt(size_t step) {
  const std::span<const PlannedStep> steps = context_.steps;
  stage_begin_ = step;
  first_ordered_ = steps.size();
  for (stage_end_ = step; stage_end_ < steps.size();) {
    if (steps[stage_end_].traits.is_ordered) first_ordered_ = std::min(first_ordered_, stage_end_);
    if (steps[stage_end_++].traits.gathers) break;
  }
}

absl::Status Scheduler::Add(Chunks chunks, size_t source) {
  const Lock lock(shared_->mutex);
  size_t bytes = queued_.bytes();
  for (std::unique_ptr<const Chunk>& chunk : chunks) {
    if (claimed_ == morsels_.size() || morsels_.back()->source != source ||
        morsels_.back()->window ||
        morsels_.back()->bytes + chunk->bytes() > Chunk::kTargetBytes * 3 / 2)
      morsels_.emplace_back(new Morsel{.number = ++last_morsel_, .source = source});
    // Even an empty chunk takes memory.
    const size_t size = std::max<size_t>(chunk->bytes(), 256);
    bytes += size;
    morsels_.back()->bytes += size;
    morsels_.back()->chunks.push_back(std::move(chunk));
  }
  queued_.Set(bytes);
  RETURN_IF_ERROR(budget_.Check());
  StartHelpers();
  return absl::OkStatus();
}

void Scheduler::Add(const FileWindow& window, size_t source) {
  const Lock lock(shared_->mutex);
  morsels_.emplace_back(new Morsel{.number = ++last_morsel_,
                                   .window = window,
                                   .window_turn = window_turns_.NewTicket(),
                                   .bytes = window.size,
                                   .source = source});
  queued_.Set(queued_.bytes() + window.size);
  StartHelpers();
}

void Scheduler::AddPartsOf(size_t step) {
  const Lock lock(shared_->mutex);
  BeginStageAt(step + 1);
  for (size_t part = 0; part < context_.operators[step]->parts(); ++part)
    morsels_.emplace_back(new Morsel{.number = ++last_morsel_, .part = part});
  StartHelpers();
}

bool Scheduler::full() const {
  const Lock lock(shared_->mutex);
  if (!morsels_.empty() && morsels_.back()->window) return morsels_.size() >= window_;
  return queued_.bytes() > (window_ == 1 ? 0 : window_ * Chunk::kTargetBytes);
}

void Scheduler::StartHelpers() {
  // Running ahead takes memory.
  window_ = parallel_.threads() > 1 && budget_.memory().IsAmple()
                ? parallel_.threads() * kMorselsPerThread
                : 1;
  if (window_ == 1) spare_morsels_.clear();
  // The driver takes one morsel, and waking a thread for that would cost more than it saves.
  const size_t claimable = std::min(morsels_.size(), window_);
  for (; helpers_ + 1 < parallel_.threads() && started_ + helpers_ + 1 < claimable; ++helpers_) {
    parallel_.pool().Run([shared = shared_] {
      Lock lock(shared->mutex);
      Scheduler* const self = shared->scheduler;
      if (self == nullptr) return;
      while (Morsel* morsel = self->Claim(/*is_driver=*/false))
        self->RunAhead(*morsel, /*is_driver=*/false, lock);
      --self->helpers_;
    });
  }
}

Scheduler::Morsel* Scheduler::Claim(bool is_driver) {
  if (has_failed_ || is_closing_ || (!is_driver && WorkerPool::ShouldYield())) return nullptr;
  if (started_ < claimed_ && morsels_[started_]->state == Morsel::State::kParked) {
    Morsel& parked = *morsels_[started_];
    parked.state = Morsel::State::kRunning;
    TryStart(parked);
    return &parked;
  }
  if (claimed_ >= std::min(morsels_.size(), window_)) return nullptr;
  const Quota& memory = budget_.memory();
  if (claimed_ - started_ >= parallel_.threads() && memory.used() + kRoomToPark > memory.limit())
    return nullptr;
  const bool is_large = morsels_[claimed_]->bytes > kLargeMorsel;
  if (is_large && (!is_driver || claimed_ > 0)) return nullptr;
  Morsel& next = *morsels_[claimed_++];
  if (next.part) TryStart(next);
  return &next;
}

bool Scheduler::TryStart(Morsel& morsel) {
  if (morsels_[started_].get() != &morsel) return false;
  morsel.first_position = records_ + 1;
  records_ += static_cast<int64_t>(morsel.records);
  ++started_;
  if (started_ < claimed_ && morsels_[started_]->state == Morsel::State::kParked) {
    changed_.notify_all();
    StartHelpers();
  }
  return true;
}

// Gives `lane` the morsel's records, for `runner` to run. False if it has parked them.
bool Scheduler::Prepare(Morsel& morsel, Lane& lane, const Lane& runner, Lock& lock) {
  if (morsel.first_position != 0) return true;
  lane.TakeSpare(spare_morsels_);
  lock.unlock();
  morsel.status = CatchOutOfMemory([&] {
    if (morsel.window) RETURN_IF_ERROR(ReadWindow(morsel));
    morsel.records = lane.Decode(morsel.chunks, runner);
    return absl::OkStatus();
  });
  lock.lock();
  if (TryStart(morsel)) return true;
  morsel.decoded = lane.TakeDecoded();
  return false;
}

absl::Status Scheduler::Advance() {
  Lock lock(shared_->mutex);
  while (claimed_ == 0 || morsels_.front()->state < Morsel::State::kFull) {
    Morsel* const morsel = Claim(/*is_driver=*/true);
    if (morsel == nullptr) {
      changed_.wait(lock);
    } else if (morsel != morsels_.front().get()) {
      RunAhead(*morsel, /*is_driver=*/true, lock);
      return failure_;
    } else {
      Prepare(*morsel, own_lane_, own_lane_, lock);
      lock.unlock();
      own_lane_.BeginMorsel(morsel->number, DirectRoute());
      RETURN_IF_ERROR(Run(*morsel, own_lane_));
      if (morsel->bytes > kLargeMorsel) own_lane_.Shrink();
      lock.lock();
      morsel->state = Morsel::State::kDone;
    }
  }
  return Commit(lock);
}

void Scheduler::RunAhead(Morsel& morsel, bool is_driver, Lock& lock) {
  const Budget::Scope scope(budget_);
  // The driver's own lane must stay free to replay journals.
  std::unique_ptr<Lane> borrowed;
  if (!is_driver || UsesJournals()) {
    if (idle_lanes_.empty()) idle_lanes_.push_back(std::make_unique<Lane>(context_, lanes_++));
    borrowed = std::move(idle_lanes_.back());
    idle_lanes_.pop_back();
  }
  Lane& lane = borrowed == nullptr ? own_lane_ : *borrowed;
  ++running_;
  if (!Prepare(morsel, lane, IsAllForDriver() ? own_lane_ : lane, lock)) {
    morsel.state = Morsel::State::kParked;
  } else {
    lock.unlock();
    RunApart(morsel, lane, is_driver);
    lock.lock();
    morsel.state = Morsel::State::kDone;
    // Nothing after a failure counts, and its lane may be unfit for more.
    has_failed_ = has_failed_ || !morsel.status.ok();
  }
  if (borrowed != nullptr) idle_lanes_.push_back(std::move(borrowed));
  --running_;
  changed_.notify_all();
}

// Leaves with the morsel what its commit needs.
void Scheduler::RunApart(Morsel& morsel, Lane& lane, bool is_driver) {
  if (IsAllForDriver()) {
    if (morsel.decoded == nullptr) morsel.decoded = lane.TakeDecoded();
  } else if (UsesJournals()) {
    morsel.journal.emplace(lane, context_.plan.rejects == OutputId::kNone,
                           [this, &morsel, is_driver] { return HandOver(morsel, is_driver); });
    lane.BeginMorsel(morsel.number,
                     {&*morsel.journal, first_ordered_, std::min(first_ordered_, stage_end_)});
    morsel.status = Run(morsel, lane);
    morsel.decoded = lane.TakeDecoded();
  } else {
    const auto keep = [&](EncodedPiece& piece) {
      morsel.piece_bytes += morsel.pieces.emplace_back(std::move(piece)).content.size();
      return morsel.piece_bytes < kMostPieceBytes ? absl::OkStatus() : HandOver(morsel, is_driver);
    };
    ResultWriter writer(results_->writer().settings(), keep, /*expects_many=*/true);
    lane.BeginMorsel(morsel.number, {&writer, context_.steps.size(), stage_end_});
    morsel.status = Run(morsel, lane);
    morsel.status.Update(writer.CloseAll());
    // So the next window is read into memory that is still in this core's cache.
    morsel.chunks.clear();
  }
}

absl::Status Scheduler::Run(Morsel& morsel, Lane& lane) {
  if (morsel.part) return lane.EmitPart(stage_begin_ - 1, *morsel.part);
  morsel.has_run = true;
  RETURN_IF_ERROR(morsel.status);
  return CatchOutOfMemory([&] {
    if (morsel.decoded != nullptr) lane.Adopt(morsel.decoded, morsel.bytes);
    if (&lane == &own_lane_) RETURN_IF_ERROR(TurnToSourceOf(morsel));
    return lane.RunDecoded(morsel.first_position);
  });
}

absl::Status Scheduler::TurnToSourceOf(const Morsel& morsel) {
  if (sources_ == nullptr || morsel.records == 0 || sources_->current() == morsel.source)
    return absl::OkStatus();
  // What steps have buffered is still of the source before.
  RETURN_IF_ERROR(own_lane_.FlushPending(0));
  sources_->BeginTurn(morsel.source);
  return absl::OkStatus();
}

// The wait is short: the windows before were claimed earlier, and reading a regular file waits for
// nobody.
absl::Status Scheduler::ReadWindow(Morsel& morsel) {
  const FileWindow& window = *morsel.window;
  const absl::StatusOr<SharedBytes> bytes =
      CatchOutOfMemory([&] { return window.file.Read(window.offset, window.size); });
  return window_turns_.Take(morsel.window_turn, [&] {
    // After a gap, the decoder would join what doesn't belong together.
    window_failure_.Update(bytes.status());
    if (window_failure_.ok()) {
      window_failure_ = CatchOutOfMemory(
          [&] { return window.decoder.Read(window.packer.TextOf(*bytes), morsel.chunks); });
    }
    return window_failure_;
  });
}

absl::Status Scheduler::HandOver(Morsel& morsel, bool is_driver) {
  Lock lock(shared_->mutex);
  morsel.state = Morsel::State::kFull;
  if (is_driver) {
    while (failure_.ok() && morsel.state == Morsel::State::kFull) {
      changed_.wait(lock, [this] { return morsels_.front()->state != Morsel::State::kRunning; });
      failure_ = Commit(lock);
    }
    return failure_.ok() ? absl::OkStatus() : Stop();
  }
  changed_.notify_all();
  const WorkerPool::Blocking blocking;
  changed_.wait(lock, [&] { return is_closing_ || morsel.state != Morsel::State::kFull; });
  return is_closing_ ? Stop() : absl::OkStatus();
}

absl::Status Scheduler::Commit(Lock& lock) {
  Morsel& first = *morsels_.front();
  lock.unlock();
  RETURN_IF_ERROR(CatchOutOfMemory([&] { return Drain(first); }));
  if (first.state == Morsel::State::kFull) {
    lock.lock();
    first.state = Morsel::State::kRunning;
    changed_.notify_all();
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(first.status);
  queued_.Set(queued_.bytes() - first.bytes);
  // Its memory is freed outside the lock.
  first.journal.reset();
  first.chunks.clear();
  if (first.bytes > kLargeMorsel) first.decoded = nullptr;
  lock.lock();
  if (first.decoded != nullptr) spare_morsels_.push_back(std::move(first.decoded));
  morsels_.pop_front();
  --claimed_;
  --started_;
  StartHelpers();
  return absl::OkStatus();
}

absl::Status Scheduler::Drain(Morsel& morsel) {
  for (EncodedPiece& piece : morsel.pieces) RETURN_IF_ERROR(results_->Append(piece));
  morsel.pieces.clear();
  morsel.piece_bytes = 0;
  if (!morsel.journal && (morsel.decoded == nullptr || morsel.has_run)) return absl::OkStatus();
  own_lane_.BeginMorsel(morsel.number, DirectRoute());
  if (!morsel.journal) return Run(morsel, own_lane_);
  RETURN_IF_ERROR(TurnToSourceOf(morsel));
  return morsel.journal->Replay(own_lane_, first_ordered_, context_.ReadsFrom(first_ordered_));
}

absl::Status Scheduler::FlushAfter(size_t step) {
  Evaluator& evaluator = own_lane_.evaluator();
  evaluator.ForgetAbort();
  own_lane_.BeginMorsel(evaluator.observations().morsel(), DirectRoute());
  return own_lane_.FlushPending(step + 1);
}

Lane& Scheduler::LaneAt(size_t step) {
  const Lock lock(shared_->mutex);
  BeginStageAt(step);
  own_lane_.BeginMorsel(++last_morsel_, DirectRoute());
  return own_lane_;
}

void Scheduler::Shrink() {
  if (const Quota& memory = budget_.memory();
      memory.used() < std::min(memory.limit() / 32, kMostKeptForSpeed))
    return;
  const Lock lock(shared_->mutex);
  spare_morsels_.clear();
  const auto shrink = [](Lane& lane) {
    lane.Shrink();
    lane.evaluator().parser().ForgetLines();
  };
  shrink(own_lane_);
  for (const auto& lane : idle_lanes_) shrink(*lane);
}

Counts Scheduler::TakeCounts() {
  const Lock lock(shared_->mutex);
  Counts counts{records_, std::vector<StepCounts>(context_.steps.size()),
                Observations(context_.plan.probes.size())};
  own_lane_.AddCountsTo(counts);
  for (const auto& lane : idle_lanes_) lane->AddCountsTo(counts);
  for (StepCounts& step : counts.steps) {
    std::ranges::stable_sort(step.trace, {}, &StepCounts::Traced::morsel);
    step.trace.resize(std::min(step.trace.size(), context_.trace));
  }
  return counts;
}

}  // namespace sluice
