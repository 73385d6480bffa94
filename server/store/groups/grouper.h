#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "store/groups/group_table.h"

namespace sluice {

// Brings together records with equal keys, from any number of lanes.
//
// Each lane has a table of its own. At the end the groups that several have are combined, a
// partition of the keys at a time, and all are visited in the order in which their keys first
// appeared. If any table has spilled, sorting on disk does the same.
class Grouper {
 public:
  // Adds the state and cells of `other` to those of `into`, whose first record came earlier. Their
  // later records may have come in any order. It may add loose members. It is called on any thread.
  using Merger = std::function<void(Group into, Group other)>;
  // Visits a group's members, as Group::ForEachMember() does. Call it once at most.
  using Members = absl::FunctionRef<absl::Status(Group::MemberVisitor)>;
  using Visitor = absl::FunctionRef<absl::Status(Group, Members)>;

  Grouper(const GroupShape& shape, Merger merge, size_t lanes, Resources resources);

  // Only that lane may use it, and under the budget's scope.
  GroupTable& table(size_t lane) {
    if (tables_[lane] == nullptr) [[unlikely]]
      tables_[lane] = std::make_unique<GroupTable>(shape_, resources_);
    return *tables_[lane];
  }

  // Null if it has none yet.
  const GroupTable* FindTable(size_t lane) const { return tables_[lane].get(); }
  // Whether no lane has a group.
  bool empty() const;

  // Ends the input.
  absl::Status Combine();
  // After that, the groups are in this many parts, which may be visited at the same time.
  size_t parts() const { return by_appearance_ != nullptr ? 1 : parts_.size(); }
  absl::Status Visit(size_t part, Visitor visit) const;

  // Makes it as new.
  void Clear();
  // Does all three on this thread.
  absl::Status Drain(Visitor visit);

 private:
  using Part = std::vector<std::span<char* const>>;

  absl::Status CombineInMemory(std::span<GroupTable* const> tables);
  void CombinePartition(std::span<const Vector<GroupTable::Slot>* const> slots,
                        GroupHeap& heap) const;
  void CutIntoParts(std::span<GroupTable* const> tables);
  absl::Status CombineOnDisk(std::span<GroupTable* const> tables);
  absl::Status VisitOnDisk(Visitor visit) const;

  const GroupShape shape_;
  const Merger merge_;
  const Resources resources_;
  std::vector<std::unique_ptr<GroupTable>> tables_;
  // For what combining writes.
  std::deque<GroupHeap> heaps_;
  std::vector<Part> parts_;
  // In their place, after a spill.
  std::unique_ptr<Sorter> by_appearance_;
};

// Adds all of `other`, whose first record came later, to `into`. `other` is then of no more use.
void Absorb(Group into, Group other, const Grouper::Merger& merge);

}  // namespace sluice
