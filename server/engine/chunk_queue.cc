#include "engine/chunk_queue.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "engine/journal.h"

namespace sluice {
namespace {

// A chunk past this size has a large record. It is left to the data set's own thread.
constexpr size_t kLargeChunk = 8 * Chunk::kTargetBytes;

// About how much memory decoding a large chunk takes.
size_t DecodingBytes(const Chunk& chunk) {
  constexpr size_t kBytesPerValue = 96;
  const absl::string_view text = chunk.text();
  if (text.empty()) return 4 * chunk.bytes();
  return text.size() + kBytesPerValue * std::ranges::count_if(text, [](char c) {
                         return c == ',' || c == '[' || c == '{';
                       });
}

}  // namespace

struct ChunkQueue::Work {
  enum class State : uint8_t { kWaiting, kRunning, kDone };

  std::unique_ptr<const Chunk> chunk;
  State state = State::kWaiting;
  // If it is done and has none, it is run by the data set's own thread.
  std::optional<Journal> journal;
};

// It outlives the queue while a helper's task waits for a thread.
struct ChunkQueue::Shared {
  // Runs a waiting chunk, other than the first `skipped`. False if there is none.
  bool Help(std::unique_lock<std::mutex>& lock, size_t skipped = 1) {
    const auto found = std::find_if(
        works.begin() + static_cast<ptrdiff_t>(std::min(skipped, works.size())), works.end(),
        [](const auto& work) { return work->state == Work::State::kWaiting; });
    if (closed || is_frugal || found == works.end()) return false;
    Work& work = **found;
    work.state = Work::State::kRunning;
    ++running;
    std::unique_ptr<Lane> lane;
    if (!idle_lanes.empty()) {
      lane = std::move(idle_lanes.back());
      idle_lanes.pop_back();
    }
    lock.unlock();
    if (lane == nullptr) lane = std::make_unique<Lane>(course);
    const bool stops_at_errors = course.plan.rejects == OutputId::kNone;
    if (!work.journal.emplace().Record(*work.chunk, *lane, stops_at_errors)) work.journal.reset();
    lock.lock();
    if (lane->evaluator().aborted().ok()) idle_lanes.push_back(std::move(lane));
    work.state = Work::State::kDone;
    --running;
    done.notify_one();
    return true;
  }

  const Course course;
  std::mutex mutex;
  std::condition_variable done;
  std::deque<std::unique_ptr<Work>> works;
  std::vector<std::unique_ptr<Lane>> idle_lanes;
  size_t tasks = 0;
  size_t running = 0;
  bool closed = false;
  bool is_frugal = false;
};

ChunkQueue::ChunkQueue(const Course& course, WorkerPool& workers, size_t threads, Quota& memory)
    : workers_(workers),
      threads_(threads),
      budget_(memory, SIZE_MAX),
      charge_(budget_),
      shared_(new Shared{course}) {
  const auto first = std::ranges::find_if(
      course.planned, [](const PlannedStep& step) { return step.traits.sequential; });
  is_keyed_ = first != course.planned.end() && first->traits.scope == StepTraits::Scope::kKeyed;
}

ChunkQueue::~ChunkQueue() {
  std::unique_lock lock(shared_->mutex);
  shared_->closed = true;
  shared_->done.wait(lock, [this] { return shared_->running == 0; });
  shared_->works.clear();
  shared_->idle_lanes.clear();
}

bool ChunkQueue::full() const {
  const size_t enough = threads_ * 4 * Chunk::kTargetBytes;
  return bytes_ > (budget_.HasRoomToPin() ? enough : 0) || size_ > 256;
}

absl::Status ChunkQueue::Add(Chunks chunks) {
  const std::lock_guard lock(shared_->mutex);
  for (std::unique_ptr<const Chunk>& chunk : chunks) {
    ++size_;
    bytes_ += chunk->bytes();
    Work& work = *shared_->works.emplace_back(std::make_unique<Work>());
    if (chunk->bytes() > kLargeChunk) work.state = Work::State::kDone;
    work.chunk = std::move(chunk);
  }
  // Waking a thread for less would cost more than it saves.
  size_t wanted = std::min({threads_ - 1, bytes_ / Chunk::kTargetBytes, size_ / 2});
  // Helpers' lanes and journals take memory.
  shared_->is_frugal = !budget_.HasRoomToPin();
  if (shared_->is_frugal) {
    wanted = 0;
    shared_->idle_lanes.clear();
  }
  for (; shared_->tasks < wanted; ++shared_->tasks) {
    workers_.Run([shared = shared_] {
      std::unique_lock task_lock(shared->mutex);
      while (shared->Help(task_lock)) {
      }
      --shared->tasks;
    });
  }
  // A chunk and its journal.
  charge_.Set(2 * bytes_);
  return budget_.Check();
}

absl::Status ChunkQueue::RunFirst(Lane& lane, Outlet& outlet) {
  std::unique_lock lock(shared_->mutex);
  // A keyed step is faster from a journal, where it can see its keys coming.
  if (is_keyed_ && size_ > 1 && shared_->works.front()->state == Work::State::kWaiting)
    shared_->Help(lock, 0);
  while (shared_->works.front()->state == Work::State::kRunning) {
    if (!shared_->Help(lock)) shared_->done.wait(lock);
  }
  const std::unique_ptr<Work> work = std::move(shared_->works.front());
  shared_->works.pop_front();
  lock.unlock();

  const Chunk& chunk = *work->chunk;
  if (chunk.bytes() > kLargeChunk && chunk.bytes() <= shared_->course.limits.MaxMessage()) {
    charge_.Set(2 * bytes_ + DecodingBytes(chunk));
    RETURN_IF_ERROR(budget_.Check());
  }
  RETURN_IF_ERROR(work->journal ? work->journal->Replay(lane, outlet) : lane.Run(chunk));
  --size_;
  bytes_ -= chunk.bytes();
  charge_.Set(2 * bytes_);
  return absl::OkStatus();
}

}  // namespace sluice
