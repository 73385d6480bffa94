// Rows in the order of their times, for `as_of`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "base/allocator.h"
#include "expr/expr.h"
#include "expr/time/time_forms.h"
#include "store/row_keys.h"

namespace sluice {

struct TimeKey {
  // A number, or the seconds of an ISO 8601 time, as an integer that compares as it does.
  __extension__ using Order = unsigned __int128;

  Order order = 0;
  TimeForms form;
};

// Sets `time_key` to what `time` gives for `record`, unless that is blank or the evaluator fails.
KeyState ReadTimeKey(const Expr& time, Value record, Evaluator& evaluator, TimeKey& time_key);

// The rows of each of some keys, in the order of their times. Immutable.
class Timelines {
 public:
  struct Row {
    TimeKey::Order time;
    // That of its key. Keys are numbered from 0.
    uint32_t line;
    uint32_t number;
    TimeForms form;
  };

  Timelines() = default;
  Timelines(std::span<const Row> rows, size_t lines);

  // The number of the row with the latest time that is not after `time`. Of several, the highest.
  std::optional<uint32_t> Latest(uint32_t line, TimeKey::Order time) const;
  TimeForms FormsOf(uint32_t line) const { return forms_[line]; }

 private:
  // Where each line starts in `rows_`, and where the last ends.
  Vector<uint32_t> starts_;
  Vector<Row> rows_;
  Vector<TimeForms> forms_;
};

}  // namespace sluice
