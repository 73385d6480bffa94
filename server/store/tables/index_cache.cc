#include "store/tables/index_cache.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "base/worker_pool.h"
#include "store/tables/table.h"

namespace sluice {
namespace {

constexpr size_t kMaxUnused = 16;
// Builds that go on although their callers have left.
constexpr size_t kMaxUnattended = 2;

}  // namespace

struct IndexCache::Entry {
  explicit Entry(IndexSpec spec) : spec(std::move(spec)) {}
  ~Entry() { cancellation.Cancel(); }

  // Another try may go better.
  bool has_passing_failure() const {
    return result && !result->ok() && ProblemOf(result->status()).kind != ProblemKind::kInput;
  }
  bool is_unattended() const { return !result && waiters == 0 && !cancellation.cancelled(); }

  const IndexSpec spec;
  // Once it is finished. The index is null if the entry only checks another's.
  std::optional<absl::StatusOr<std::shared_ptr<const TableIndex>>> result;
  size_t waiters = 0;
  Cancellation cancellation;
  std::jthread builder;
};

IndexCache::IndexCache(const Table& table, bool is_shared)
    : table_(table), is_shared_(is_shared), registration_(table.memory(), [this] { Trim(0); }) {}

IndexCache::~IndexCache() {
  // A builder needs the lock to finish.
  std::unique_lock lock(mutex_);
  const Entries ending = std::move(entries_);
  entries_.clear();
  lock.unlock();
}

absl::StatusOr<std::shared_ptr<const TableIndex>> IndexCache::Get(
    const IndexSpec& spec, const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(std::shared_ptr<const TableIndex> index,
                   Await({.key = spec.key,
                          .time = spec.time,
                          .is_loose = spec.is_loose,
                          .numeric_parts = spec.numeric_parts},
                         nullptr, cancellation));
  if (!spec.agreed.codes.empty() && !index->is_unique())
    RETURN_IF_ERROR(Await(spec, index, cancellation).status());
  Trim(kMaxUnused);
  return index;
}

absl::StatusOr<std::shared_ptr<const TableIndex>> IndexCache::Await(
    const IndexSpec& spec, std::shared_ptr<const TableIndex> base,
    const Cancellation& cancellation) {
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(entries_, [&](const auto& entry) {
    return entry->spec == spec && !entry->cancellation.cancelled() && !entry->has_passing_failure();
  });
  const bool is_new = found == entries_.end();
  if (is_new) {
    entries_.push_front(std::make_unique<Entry>(spec));
  } else {
    entries_.splice(entries_.begin(), entries_, found);
  }
  // Trim() leaves it alone while it has a waiter.
  Entry& entry = *entries_.front();
  ++entry.waiters;
  if (is_new && is_shared_) {
    entry.builder = std::jthread(
        [this, &entry, base = std::move(base)] { Build(entry, base.get(), entry.cancellation); });
  } else if (is_new) {
    lock.unlock();
    Build(entry, base.get(), cancellation);
    lock.lock();
  }
  while (!entry.result && !cancellation.cancelled()) {
    const WorkerPool::Blocking blocking;
    finished_.wait_for(lock, std::chrono::milliseconds(10));
  }
  --entry.waiters;
  if (entry.result) return *entry.result;
  const size_t unattended =
      std::ranges::count_if(entries_, [](const auto& other) { return other->is_unattended(); });
  if (entry.is_unattended() && unattended > kMaxUnattended) entry.cancellation.Cancel();
  lock.unlock();
  Trim(kMaxUnused);
  return cancellation.Check();
}

void IndexCache::Build(Entry& entry, const TableIndex* base, const Cancellation& cancellation) {
  using Result = absl::StatusOr<std::shared_ptr<const TableIndex>>;
  // An index can't spill, so it counts toward no call's allowance.
  const Budget budget(table_.memory(), SIZE_MAX);
  const Budget::Scope scope(budget);
  Result result = CatchOutOfMemory([&]() -> Result {
    if (base == nullptr) return TableIndex::Build(table_, entry.spec, cancellation);
    RETURN_IF_ERROR(base->CheckAgreement(table_, entry.spec, cancellation));
    return std::shared_ptr<const TableIndex>();
  });
  const std::lock_guard lock(mutex_);
  entry.result = std::move(result);
  finished_.notify_all();
}

void IndexCache::Trim(size_t kept) {
  Entries dropped;
  const std::lock_guard lock(mutex_);
  size_t unused = 0;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto place = next++;
    const Entry& entry = **place;
    if (!entry.result || entry.waiters > 0 ||
        (entry.result->ok() && (*entry.result)->use_count() > 1))
      continue;
    // An entry without an index takes next to no memory.
    const bool is_small = !entry.result->ok() || **entry.result == nullptr;
    if (entry.has_passing_failure() || ++unused > (is_small ? kMaxUnused : kept))
      dropped.splice(dropped.end(), entries_, place);
  }
}

}  // namespace sluice
