#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "steps/windows/window_grid.h"
#include "store/group.h"
#include "store/group_table.h"
#include "store/hash_set.h"

namespace sluice {

// Totals the records of overlapping windows before they are added to those. A *pane* is the group
// of a key's records that lie in the same windows. A record is added only to its pane, and the pane
// is later merged into each of the windows, so the cost of a record doesn't grow with the overlap.
//
// The groups must have no members. It must be made and used under its budget's scope.
class Panes {
 public:
  using Visitor = absl::FunctionRef<absl::Status(int64_t first_window, int64_t last_window,
                                                 absl::string_view key, Group pane)>;

  explicit Panes(const GroupShape& shape) : heap_(shape) {}

  // `first_end` is that of the cover's first window. If the pane is new, `new_group` is called with
  // the key and the heap for Group::New().
  template <typename NewGroup>
  Group FindOrAdd(const WindowGrid::Cover& cover, Nanos first_end, absl::string_view key,
                  NewGroup new_group) {
    key_.Clear();
    key_.Append(BytesOf(Windows{cover.first, cover.last}));
    key_.Append(key);
    const GroupTable::Wanted wanted{HashOfKey(key_.view()), key_.view(), heap_};
    const auto add = [&] {
      first_end_ = std::min(first_end_, first_end);
      panes_.push_back(new_group(key_.view(), heap_).data());
      return GroupTable::Slot{wanted.own_hash, panes_.back()};
    };
    return {slots_.FindOrAdd(wanted, add).group, heap_};
  }

  // Whether a pane belongs to a window that ends at `time` or before.
  bool HasDue(Nanos time) const { return !panes_.empty() && first_end_ <= time; }
  size_t bytes() const { return heap_.bytes() + slots_.bytes(); }

  // Visits the panes in order of their first records, and forgets them.
  absl::Status Drain(Visitor visit);

 private:
  struct Windows {
    int64_t first;
    int64_t last;
  };

  GroupHeap heap_;
  HashSet<GroupTable::Slot> slots_;
  Vector<char*> panes_;
  Nanos first_end_ = kDusk;
  Buffer key_;
};

}  // namespace sluice
