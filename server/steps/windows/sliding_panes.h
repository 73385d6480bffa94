#pragma once

#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "steps/windows/event_time.h"
#include "store/groups/fragments.h"
#include "store/groups/group_cache.h"
#include "store/paged_stack.h"
#include "store/sorter.h"

namespace sluice {

// Makes overlapping windows, one after another, of *panes*. A pane is the group of a key's records
// that lie in the same windows. It is kept once, from when the first of those closes until the last
// does, so what is held doesn't grow with the overlap.
//
// The panes are a queue made of two stacks: they come onto the back, and leave from the front,
// which is refilled by turning the back over. Each key has a total of its panes in either stack, so
// a window costs two merges for each key. A pane in the front carries the total of its key's later
// ones there, which is what remains when it leaves. Groups with members have no such totals, since
// all their members must be read for each window anyway.
//
// It must be made and used under its budget's scope.
class SlidingPanes {
 public:
  struct Pane {
    // No record of it is this late. It is in no window that starts then or after.
    Nanos until;
    absl::string_view key;
    // How many records have their fate when it leaves.
    uint64_t settles;
  };

  SlidingPanes(const GroupShape& shape, Grouper::Merger merge, const Resources& resources);

  bool empty() const { return front_.empty() && back_.empty(); }

  // For a pane whose first window closes next. `until` must not decrease.
  absl::Status Add(const Pane& pane, Group group, Grouper::Members members);
  // For one that is in that window alone.
  absl::Status AddOnce(const Pane& pane, Group group, Grouper::Members members);

  // Visits the window's groups in order of arrival, each with the records that it settles. The
  // window after it begins at `next_start`.
  absl::Status CloseWindow(
      Nanos next_start, absl::FunctionRef<absl::Status(Group, Grouper::Members, uint64_t)> visit);

  // Visits each pane with its `until`, the oldest first. After that it can only be destroyed.
  absl::Status Drain(absl::FunctionRef<absl::Status(Nanos, Group, Grouper::Members)> visit);

 private:
  struct Item;
  enum TotalCell : uint8_t { kOfFront, kOfBack };

  absl::Status Push(const Item& item, PagedStack& stack);
  absl::StatusOr<Group> TotalsOf(absl::string_view key);
  absl::Status AddToTotal(absl::string_view fragment, Group totals, TotalCell cell);
  absl::Status TurnOver();
  absl::Status TakeLeaving(Nanos next_start);
  absl::Status SortByKey();
  absl::Status MergeByKey();

  const Resources resources_;
  const bool keeps_totals_;
  Fragments fragments_;
  PagedStack back_;
  PagedStack front_;
  // Those whose last window is being closed.
  PagedStack leaving_;
  // That of the pane at the bottom of the back.
  Nanos first_until_in_back_ = kDusk;
  // Its cells are fragments, or empty.
  std::unique_ptr<GroupCache> totals_;
  Sorter by_key_;
  Buffer scratch_;
};

}  // namespace sluice
