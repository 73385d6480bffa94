#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "expr/observations.h"
#include "record/arena.h"
#include "record/json_parser.h"
#include "record/value.h"

namespace sluice {

// What a function makes of a text once, to use for many records: a regular expression, a time zone.
// Thread-safe.
class Prepared {
 public:
  virtual ~Prepared() = default;

  // About how much memory it takes, if that is much.
  virtual size_t bytes() const { return 0; }
};

// An error is a FaultAt() in `text`.
using Preparer = absl::StatusOr<std::unique_ptr<const Prepared>> (*)(absl::string_view text,
                                                                     const Limits& limits);

// All that changes while expressions run, so that they themselves can be shared. Used by one thread
// at a time.
//
// A failed evaluation gives Value::Error(), and leaves its cause here.
class Evaluator {
 public:
  // `params` are in the order of their declaration. All three must outlive this.
  Evaluator(const Limits& limits, const Cancellation& cancellation, std::span<const Value> params)
      : limits_(limits), cancellation_(cancellation), params_(params), parser_(limits.max_depth) {}

  const Limits& limits() const { return limits_; }
  std::span<const Value> params() const { return params_; }
  // Holds the results. Whoever evaluates opens the scopes.
  Arena& arena() { return arena_; }
  JsonParser& parser() { return parser_; }
  Observations& observations() { return observations_; }

  // Parses JSON that Sluice itself wrote.
  Value Reparse(absl::string_view json);

  // The position of the record at hand, for observations.
  int64_t position() const { return position_; }
  void set_position(int64_t position) { position_ = position; }

  // The arguments of the lambdas that are running, outermost first.
  std::vector<Value>& locals() { return locals_; }
  // The results of the calls that ran over the group at hand.
  std::vector<Value>& totals() { return totals_; }

  // A record error.
  Value Fail(std::string cause);
  const std::string& cause() const { return cause_; }

  // A failure of the whole call, which neither `try` nor `on_error` catches.
  Value Abort(absl::Status status);
  const absl::Status& aborted() const { return aborted_; }

  // False, having aborted, if the call was cancelled. For every loop that may run long.
  bool Proceed() {
    if (!cancellation_.cancelled()) return true;
    Abort(cancellation_.Check());
    return false;
  }

  // False, having aborted, if what `code` computes would be `bytes` long and that is past the
  // limit.
  bool Fits(size_t bytes, absl::string_view code) {
    if (bytes <= limits_.max_record && arena_.bytes() <= MaxWork()) return true;
    AbortTooLarge(code);
    return false;
  }
  // `value`, unless it is past the limits.
  Value Checked(Value value, absl::string_view code);

  // `preparer`'s result for `text`. Null, having failed, if it has none.
  std::shared_ptr<const Prepared> Prepare(Preparer preparer, absl::string_view text);

 private:
  // The memory for one record and all that is computed from it.
  size_t MaxWork() const { return 12 * limits_.max_record + 16 * kMiB; }

  void AbortTooLarge(absl::string_view code);

  const Limits& limits_;
  const Cancellation& cancellation_;
  std::span<const Value> params_;
  Arena arena_;
  JsonParser parser_;
  Observations observations_;
  int64_t position_ = 0;
  std::vector<Value> locals_;
  std::vector<Value> totals_;
  std::string cause_;
  absl::Status aborted_;
  std::map<std::pair<uintptr_t, std::string>, std::shared_ptr<const Prepared>> prepared_;
  size_t prepared_bytes_ = 0;
};

}  // namespace sluice
