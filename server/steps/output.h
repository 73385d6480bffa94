#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/warnings.h"
#include "expr/evaluator.h"
#include "record/value.h"

namespace sluice {

// A record on its way through the steps, whatever format it came in and whether or not it has been
// stored since. It lives until the call that was given it returns.
struct Record {
  Value value;
  // Its place in the input, from 1. Negative for a table's row that stands alone, 0 for neither.
  int64_t position;
};

// What became of a step's input. Each one must be counted once; the engine checks that.
enum class Fate : uint8_t { kUsed, kFiltered, kUnmatched, kDuplicate, kRejected };
using Fates = std::array<uint64_t, static_cast<size_t>(Fate::kRejected) + 1>;

// A named output, as StepBuilder::NamedOutput() gave it.
enum class OutputId : uint32_t { kNone };

// Where a step's results go. Each call takes them all the way through the later steps. A step
// returns any status that is not OK at once.
class Output {
 public:
  virtual ~Output() = default;

  Evaluator& evaluator() const { return evaluator_; }
  Arena& arena() const { return evaluator_.arena(); }
  Observations& observations() const { return evaluator_.observations(); }

  virtual absl::Status Emit(Record record) = 0;
  // Does nothing for OutputId::kNone.
  absl::Status EmitTo(OutputId output, Record record) {
    return output == OutputId::kNone ? absl::OkStatus() : EmitNamed(output, record);
  }

  // Reports the evaluator's failure on `record`, and counts it, or the `inputs` that it stands for.
  absl::Status Reject(Record record) { return RejectAll(record, 1); }
  virtual absl::Status RejectAll(Record record, uint64_t inputs) = 0;

  void Count(Fate fate, uint64_t inputs = 1) { fates_[static_cast<size_t>(fate)] += inputs; }

  // Counts it as filtered, and sends it to `output`, which may be none.
  absl::Status Divert(OutputId output, Record record) {
    Count(Fate::kFiltered);
    return EmitTo(output, record);
  }

  // Emits `result` in place of `record` and counts that, unless it has failed.
  absl::Status Replace(Record record, Value result) {
    if (result.failed()) return Reject(record);
    Count(Fate::kUsed);
    return Emit({result, record.position});
  }

  // `summary` must tell nothing of a record: equal ones are counted together, and clients log it.
  void Warn(const std::string& summary, int64_t position, uint64_t count = 1,
            const std::string& detail = "") {
    if (observations().is_rehearsal()) return observations().Disturb();
    warnings_.Add(summary, {count, InInput(position), detail, morsel()});
  }
  // A record's place in the input. Inside an `each`, positions number the elements from 1, and this
  // is the place of the record that has them.
  int64_t InInput(int64_t position) const { return enclosing_position_.value_or(position); }

  // The engine cuts the input into morsels, and each goes through one lane. Records in a lane come
  // in order, so of two in different lanes, the one with the lower morsel came first.
  uint64_t morsel() const { return observations().morsel(); }
  size_t lane() const { return lane_; }

 protected:
  Output(Evaluator& evaluator, size_t lane) : evaluator_(evaluator), lane_(lane) {}

  virtual absl::Status EmitNamed(OutputId output, Record record) = 0;

  void set_enclosing_position(int64_t position) { enclosing_position_ = position; }
  Fates& fates() { return fates_; }
  const Fates& fates() const { return fates_; }
  const Warnings& warnings() const { return warnings_; }

 private:
  Evaluator& evaluator_;
  size_t lane_;
  Fates fates_{};
  Warnings warnings_;
  std::optional<int64_t> enclosing_position_;
};

}  // namespace sluice
