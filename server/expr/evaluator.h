#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "expr/bindings.h"
#include "expr/field_columns.h"
#include "expr/observations.h"
#include "record/arena.h"
#include "record/expand.h"
#include "record/json/json_parser.h"
#include "record/packed.h"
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

// Why a step could not process a record.
struct RecordError {
  std::string cause;
  // The names of the conditions that it broke, if that is why.
  std::vector<std::string> reasons;
};

// All that changes while expressions run, so that they themselves can be shared. Used by one thread
// at a time.
//
// A failed evaluation gives Value::Error(), and leaves its cause here.
class Evaluator {
 public:
  // All that it is given must outlive it.
  Evaluator(const Limits& limits, const Cancellation& cancellation,
            const Bindings& bindings = NoBindings())
      : limits_(limits),
        cancellation_(cancellation),
        bindings_(bindings),
        parser_(limits.max_depth) {}

  const Limits& limits() const { return limits_; }
  const Bindings& bindings() const { return bindings_; }
  std::span<const Value> params() const { return bindings_.params; }
  // Holds the results. Whoever evaluates opens the scopes.
  Arena& arena() { return arena_; }
  JsonParser& parser() { return parser_; }
  Observations& observations() { return observations_; }

  // Reads a packed value into the arena, and moves past it.
  Value Unpack(const char*& packed, const FieldSet& reads = FieldSet::Whole()) {
    return sluice::Unpack(packed, reads, parser_, arena_);
  }
  Value Unpack(absl::string_view packed, const FieldSet& reads = FieldSet::Whole()) {
    const char* at = packed.data();
    return Unpack(at, reads);
  }
  // `value` with nothing deferred in it.
  Value ExpandAll(Value value) { return sluice::ExpandAll(value, parser_, arena_); }

  // As Value::Find(), for a `name` that is looked for again and again: it first tries the place
  // where that was the last time.
  [[gnu::always_inline]] Value FindField(Value object, absl::string_view name) {
    uint16_t& place = places_[NumberOfName(name)];
    const std::span<const Field> fields = object.fields();
    if (place < fields.size() && SameBytes(fields[place].name.text(), name)) [[likely]]
      return fields[place].value;
    return SearchForField(object, name, place);
  }

  // The same first try, for a caller that compares the name itself. Null if there is no such place.
  static uint8_t NumberOfName(absl::string_view name) {
    return reinterpret_cast<uintptr_t>(name.data()) / 8;
  }
  const Field* LikelyField(Value object, uint8_t number_of_name) const {
    const uint16_t place = places_[number_of_name];
    return place < object.fields().size() ? &object.fields()[place] : nullptr;
  }

  // An empty buffer, which is the holder's for as long as this lives.
  class Scratch {
   public:
    explicit Scratch(Evaluator& evaluator)
        : evaluator_(evaluator), buffer_(evaluator.TakeBuffer()) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
      buffer_.Clear();
      --evaluator_.buffers_taken_;
    }

    Buffer& operator*() const { return buffer_; }
    Buffer* operator->() const { return &buffer_; }

   private:
    Evaluator& evaluator_;
    Buffer& buffer_;
  };

  // Where the group stands that a step is emitting. Otherwise it is empty.
  struct GroupPlace {
    // Of its first record.
    int64_t position = 0;
    // Bytes that order groups before that does.
    absl::string_view rank;
  };
  const GroupPlace& group() const { return group_; }
  void set_group(const GroupPlace& group) { group_ = group; }

  // Until it ends, expressions read `columns` in place of their record, and leave no trace.
  class Rehearsal {
   public:
    Rehearsal(Evaluator& evaluator, FieldColumns& columns) : evaluator_(evaluator) {
      evaluator.columns_ = &columns;
      evaluator.observations_.set_rehearsal(true);
    }
    Rehearsal(const Rehearsal&) = delete;
    Rehearsal& operator=(const Rehearsal&) = delete;
    ~Rehearsal() {
      evaluator_.columns_ = nullptr;
      evaluator_.observations_.set_rehearsal(false);
      evaluator_.observations_.Calm();
      evaluator_.ForgetAbort();
    }

   private:
    Evaluator& evaluator_;
  };
  // Null outside a rehearsal. The next three are only for one.
  FieldColumns* columns() const { return columns_; }
  Row row() const { return row_; }
  // Room for a value for each row.
  Value* NewColumn() {
    return reinterpret_cast<Value*>(arena_.Allocate(columns_->size * sizeof(Value)));
  }
  // What `compute` gives for one row, or an error if that can't be told without leaving a trace.
  template <typename Compute>
  [[gnu::always_inline]] Value OnRow(Row row, Compute compute) {
    // Unlike a record's, what rows compute piles up.
    constexpr size_t kMostPiledUp = 4 * kMiB;
    row_ = row;
    const Value value = arena_.bytes() > kMostPiledUp ? Value::Error() : compute();
    if (!observations_.is_disturbed()) [[likely]]
      return value;
    observations_.Calm();
    return Value::Error();
  }
  // So much of the arena doesn't count toward the limit on the work for a record.
  void set_discount(size_t bytes) { discounted_ = bytes; }

  // What `$parent` gives: the record whose array is going through steps of its own.
  Value parent() const { return parent_; }
  void set_parent(Value parent) { parent_ = parent; }

  using Values = absl::InlinedVector<Value, 16>;
  // The arguments of the lambdas that are running, outermost first.
  Values& locals() { return locals_; }
  // The results of the calls that ran over the group at hand.
  Values& totals() { return totals_; }

  // A record error.
  Value Fail(std::string cause, std::vector<std::string> reasons = {});
  const RecordError& error() const { return error_; }
  const std::string& cause() const { return error_.cause; }

  // A failure of the whole call, which neither `try` nor `on_error` catches.
  Value Abort(absl::Status status);
  const absl::Status& aborted() const { return aborted_; }
  // For going back to records that came before that.
  void ForgetAbort() { aborted_ = absl::OkStatus(); }

  // False, having aborted, if the call was cancelled. For every loop that may run long.
  bool Proceed() {
    if (!cancellation_.cancelled()) return true;
    Abort(cancellation_.Check());
    return false;
  }

  // False, having aborted, if what `code` computes would be `bytes` long and that is past the
  // limit.
  bool Fits(size_t bytes, absl::string_view code) {
    if (bytes <= limits_.max_record && arena_.bytes() <= discounted_ + MaxWork()) return true;
    AbortTooLarge(code);
    return false;
  }
  // `value`, unless it is past the limits.
  Value Checked(Value value, absl::string_view code) {
    if (!Fits(value.json_size(), code)) return Value::Error();
    return value.depth() <= limits_.max_depth ? value : AbortTooDeep(code);
  }

  // `preparer`'s result for `text`. Null, having failed, if it has none.
  std::shared_ptr<const Prepared> Prepare(Preparer preparer, absl::string_view text);

 private:
  struct alignas(kCacheLine) OwnBuffer {
    Buffer bytes;
  };

  static const Bindings& NoBindings();

  // The memory for all that is computed from one record.
  size_t MaxWork() const { return 12 * limits_.max_record + 16 * kMiB; }

  static Value SearchForField(Value object, absl::string_view name, uint16_t& place);

  Buffer& TakeBuffer() {
    if (buffers_taken_ == buffers_.size()) [[unlikely]]
      buffers_.push_back(std::make_unique<OwnBuffer>());
    return buffers_[buffers_taken_++]->bytes;
  }

  void AbortTooLarge(absl::string_view code);
  Value AbortTooDeep(absl::string_view code);

  const Limits& limits_;
  const Cancellation& cancellation_;
  const Bindings& bindings_;
  Arena arena_;
  JsonParser parser_;
  Observations observations_;
  std::vector<std::unique_ptr<OwnBuffer>> buffers_;
  size_t buffers_taken_ = 0;
  FieldColumns* columns_ = nullptr;
  Row row_ = 0;
  size_t discounted_ = 0;
  GroupPlace group_;
  std::array<uint16_t, 256> places_{};
  Value parent_;
  Values locals_;
  Values totals_;
  RecordError error_;
  absl::Status aborted_;
  std::map<std::pair<uintptr_t, std::string>, std::shared_ptr<const Prepared>> prepared_;
  size_t prepared_bytes_ = 0;
};

}  // namespace sluice
