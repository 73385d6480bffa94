#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "record/arena.h"
#include "script/pool.h"

namespace sluice::script {

// A script's own text, made fit for a message.
std::string Quoted(absl::string_view text);

// Runs one script on the records of one data set, in batches, and gives the answers in order. Used
// by one thread at a time.
//
// It has one worker that was reserved. While that keeps it waiting, it takes spare ones. If a spare
// one dies, for whatever cause, the reserved one runs its records again, so that only the reserved
// one's death is ever an error.
class Runner {
 public:
  struct Settings {
    absl::string_view code;
    Type request;
    size_t max_depth;
    uint64_t first_idx;
    // More than 1 only if the script keeps no state.
    size_t most_workers;
  };

  struct Entry {
    absl::string_view json;
    // As ListLongIntegers() wrote them.
    absl::string_view long_integers;
    int64_t position = 0;
  };

  // Gets each kLog of a record, and then its answer. That is kWrong if it cost the worker its life.
  using Receiver = absl::FunctionRef<absl::Status(const Entry&, const Answer&)>;

  // All that these refer to must outlive it.
  Runner(Pool& pool, const Cancellation& cancellation, const Settings& settings)
      : pool_(pool), cancellation_(cancellation), settings_(settings), idx_(settings.first_idx) {}
  ~Runner();

  // `receive` gets what the code logs while it is evaluated.
  absl::Status Start(const Entry& params, Receiver receive);

  // Copies it into the open batch, which is sent once it is full.
  void Add(const Entry& entry);
  void SendOpenBatch();
  // The next record is a data set's first. No batch may be open.
  void RestartNumbering() { idx_ = settings_.first_idx; }

  // Whether there are batches to answer, and whether there are too many to add more.
  bool is_busy() const { return !sent_.empty(); }
  bool is_full() const { return sent_.size() > 2 * workers_.size(); }
  absl::Status AnswerFirstBatch(Receiver receive);

 private:
  struct Worker {
    Pool::Lease process;
    // Whether it has been sent the code, and whether it has accepted that.
    bool has_code = false;
    bool is_ready = false;
    // Those that it has yet to answer in full.
    size_t batches = 0;
  };

  // Records that go to a worker together.
  struct Batch {
    uint64_t first_idx = 0;
    Arena arena;
    std::vector<Entry> entries;
    size_t bytes = 0;
    size_t answered = 0;
    Worker* worker = nullptr;
  };

  Worker& reserved() { return workers_.front(); }
  absl::Status StartReserved(Receiver receive);
  // After a worker has died, gives all that is unanswered to a new reserved one.
  absl::Status Restart(Receiver receive);
  void SendCode(Worker& worker);
  // Sends the records that have no answer yet.
  void Send(Batch& batch, Worker& worker) const;
  // Fails unless the script is to blame.
  absl::StatusOr<std::string> CauseOfDeath();

  // Takes another spare worker if that would pay, and sees to those that are starting.
  void TendSpares();

  Pool& pool_;
  const Cancellation& cancellation_;
  const Settings settings_;
  std::string params_;
  std::list<Worker> workers_ = std::list<Worker>(1);
  std::unique_ptr<Batch> open_;
  std::deque<std::unique_ptr<Batch>> sent_;
  uint64_t idx_;
  // For answers, since it last asked for a spare worker.
  std::chrono::steady_clock::duration waited_{};
  bool may_take_spares_ = true;
};

}  // namespace sluice::script
