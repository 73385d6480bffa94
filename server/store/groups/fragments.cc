#include "store/groups/fragments.h"

#include <endian.h>

#include <span>
#include <utility>

#include "base/status_macros.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

// A fragment is varints for its arrival and its position, its member list as a part, and then what
// Group::Save() wrote.
struct FragmentParts {
  explicit FragmentParts(absl::string_view fragment)
      : saved(fragment.data()),
        arrival(ReadVarint(saved)),
        position(static_cast<int64_t>(ReadVarint(saved))),
        members(ReadPart(saved)) {}

  Group Load(GroupHeap& heap) const { return Group::Load(saved, arrival, position, heap); }

  const char* saved;
  uint64_t arrival;
  int64_t position;
  absl::string_view members;
};

}  // namespace

Fragments::Fragments(const GroupShape& shape, Grouper::Merger merge, const Resources& resources)
    : merge_(std::move(merge)),
      ignores_member_order_(shape.ignores_member_order),
      pages_(resources),
      writer_(pages_),
      read_heap_(shape),
      members_by_arrival_(resources),
      by_arrival_(resources),
      merge_heap_(shape) {}

uint64_t Fragments::ArrivalOf(absl::string_view fragment) {
  const char* at = fragment.data();
  return ReadVarint(at);
}

absl::string_view Fragments::Assemble(Group group, absl::string_view members) {
  assembled_.Clear();
  assembled_.AppendVarint(group.morsel());
  assembled_.AppendVarint(group.position());
  assembled_.AppendPart(members);
  group.Save(assembled_);
  return assembled_.view();
}

absl::StatusOr<absl::string_view> Fragments::Write(Group group, Grouper::Members members) {
  RETURN_IF_ERROR(members(
      [this](absl::string_view member, uint64_t arrival) { return writer_.Add(member, arrival); }));
  list_.Clear();
  RETURN_IF_ERROR(writer_.Finish(list_));
  return Assemble(group, list_.view());
}

absl::Status Fragments::Read(absl::string_view fragment, Grouper::Visitor visit) {
  const FragmentParts parts(fragment);
  read_heap_.Clear();
  return visit(parts.Load(read_heap_),
               [&](Group::MemberVisitor each) { return VisitMembers(parts.members, each); });
}

absl::Status Fragments::VisitMembers(absl::string_view list, Group::MemberVisitor visit) {
  if (ignores_member_order_) return ForEachMemberIn(list, pages_, visit);
  uint64_t last = 0;
  bool is_in_order = true;
  RETURN_IF_ERROR(
      ForEachMemberIn(list, pages_, [&](absl::string_view /*member*/, uint64_t arrival) {
        is_in_order &= std::exchange(last, arrival) <= arrival;
        return absl::OkStatus();
      }));
  if (is_in_order) return ForEachMemberIn(list, pages_, visit);
  RETURN_IF_ERROR(ForEachMemberIn(list, pages_, [&](absl::string_view member, uint64_t arrival) {
    return members_by_arrival_.Add({BytesOf(htobe64(arrival)), member, arrival});
  }));
  return Drain(members_by_arrival_,
               [&](const SortEntry& entry) { return visit(entry.payload, entry.morsel); });
}

absl::Status Fragments::Free(absl::string_view fragment) {
  return FreePagesOf(FragmentParts(fragment).members, pages_);
}

absl::Status Fragments::Merge(absl::string_view fragment, Pages pages) {
  const FragmentParts parts(fragment);
  Group other = parts.Load(merge_heap_);
  if (!merged_) {
    merged_ = other;
  } else {
    if (other.morsel() < merged_->morsel()) std::swap(other, *merged_);
    Absorb(*merged_, other, merge_);
  }
  if (pages == Pages::kTake) return writer_.Take(parts.members);
  borrowed_.Append(parts.members);
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> Fragments::EndMerge(Pages pages) {
  // The group has only the members that merging has made.
  const Group group = *std::exchange(merged_, std::nullopt);
  list_.Clear();
  RETURN_IF_ERROR(group.ForEachMember([&](absl::string_view member, uint64_t arrival) {
    if (pages == Pages::kTake) return writer_.Add(member, arrival);
    AppendMember(member, arrival, list_);
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(writer_.Finish(list_));
  list_.Append(borrowed_.view());
  borrowed_.Clear();
  const absl::string_view fragment = Assemble(group, list_.view());
  merge_heap_.Clear();
  return fragment;
}

absl::Status Fragments::Line(absl::string_view fragment, uint64_t note) {
  return by_arrival_.Add({.key = BytesOf(htobe64(ArrivalOf(fragment))),
                          .payload = fragment,
                          .position = static_cast<int64_t>(note)});
}

absl::Status Fragments::VisitByArrival(Visitor visit) {
  return Drain(by_arrival_,
               [&](const SortEntry& entry) { return visit(entry.payload, entry.position); });
}

}  // namespace sluice
