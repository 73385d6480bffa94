#pragma once

#include <cstdint>
#include <optional>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/groups/grouper.h"
#include "store/groups/member_list.h"
#include "store/page_store.h"
#include "store/sorter.h"

namespace sluice {

// Writes, merges and reads *fragments*: groups as bytes, without their keys, whose morsels are
// arrivals. A fragment has a member list, and owns that list's pages unless it has borrowed them.
//
// A fragment that it returns is valid until it returns another. It must be made
// and used under its budget's scope.
class Fragments {
 public:
  // Whether a merged fragment takes over the pages of its parts, which are then not used again.
  enum class Pages : uint8_t { kTake, kBorrow };
  using Visitor = absl::FunctionRef<absl::Status(absl::string_view fragment, uint64_t note)>;

  Fragments(const GroupShape& shape, Grouper::Merger merge, const Resources& resources);

  static uint64_t ArrivalOf(absl::string_view fragment);
  PageStore& pages() { return pages_; }

  absl::StatusOr<absl::string_view> Write(Group group, Grouper::Members members);
  // `visit` gets the members in the order of their arrivals, unless the shape ignores that.
  absl::Status Read(absl::string_view fragment, Grouper::Visitor visit);
  absl::Status Free(absl::string_view fragment);

  // Adds a part to the merge that is under way. They may come in any order, but that of their
  // arrivals saves work.
  absl::Status Merge(absl::string_view fragment, Pages pages);
  absl::StatusOr<absl::string_view> EndMerge(Pages pages);

  // Copies a fragment, with any number, for the next VisitByArrival().
  absl::Status Line(absl::string_view fragment, uint64_t note = 0);
  absl::Status VisitByArrival(Visitor visit);

 private:
  absl::string_view Assemble(Group group, absl::string_view members);
  absl::Status VisitMembers(absl::string_view list, Group::MemberVisitor visit);

  const Grouper::Merger merge_;
  const bool ignores_member_order_;
  PageStore pages_;
  MemberListWriter writer_;
  Buffer list_;
  Buffer assembled_;
  GroupHeap read_heap_;
  Sorter members_by_arrival_;
  Sorter by_arrival_;

  // The merge so far. Its members are in `writer_` or in `borrowed_`.
  GroupHeap merge_heap_;
  std::optional<Group> merged_;
  Buffer borrowed_;
};

}  // namespace sluice
