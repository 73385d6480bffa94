#include "store/groups/member_list.h"

#include "base/status_macros.h"

namespace sluice {
namespace {

// A list is items, each a varint and a part. The part is a member, or the ticket of another list.
enum ItemHead : uint8_t { kTicketOfMembers, kTicketOfTickets, kFirstArrival };

absl::Status ForEachItem(absl::string_view list, auto visit) {
  for (const char* at = list.begin(); at != list.end();) {
    const uint64_t head = ReadVarint(at);
    RETURN_IF_ERROR(visit(head, ReadPart(at)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MemberListWriter::Add(absl::string_view member, uint64_t arrival) {
  return AddItem(kFirstArrival + arrival, member);
}

absl::Status MemberListWriter::Take(absl::string_view list) {
  return ForEachItem(
      list, [this](uint64_t head, absl::string_view bytes) { return AddItem(head, bytes); });
}

absl::Status MemberListWriter::AddItem(uint64_t head, absl::string_view bytes) {
  Buffer& items = head < kFirstArrival ? tickets_ : members_;
  if (!items.empty() && items.size() + bytes.size() + 2 * kMaxVarintBytes > PageStore::kPageBytes)
    RETURN_IF_ERROR(PageOut(items));
  items.AppendVarint(head);
  items.AppendPart(bytes);
  return absl::OkStatus();
}

absl::Status MemberListWriter::PageOut(Buffer& items) {
  Buffer ticket;
  RETURN_IF_ERROR(pages_.Put(items.view(), ticket));
  items.Clear();
  return AddItem(&items == &members_ ? kTicketOfMembers : kTicketOfTickets, ticket.view());
}

absl::Status MemberListWriter::Finish(Buffer& list) {
  if (members_.size() > PageStore::kPageBytes) RETURN_IF_ERROR(PageOut(members_));
  for (Buffer* items : {&tickets_, &members_}) {
    list.Append(items->view());
    items->Clear();
  }
  return absl::OkStatus();
}

void AppendMember(absl::string_view member, uint64_t arrival, Buffer& list) {
  list.AppendVarint(kFirstArrival + arrival);
  list.AppendPart(member);
}

absl::Status ForEachMemberIn(absl::string_view list, const PageStore& pages,
                             Group::MemberVisitor visit) {
  return ForEachItem(list, [&](uint64_t head, absl::string_view bytes) {
    if (head >= kFirstArrival) return visit(bytes, head - kFirstArrival);
    Buffer inner;
    RETURN_IF_ERROR(pages.Read(bytes, inner));
    return ForEachMemberIn(inner.view(), pages, visit);
  });
}

absl::Status FreePagesOf(absl::string_view list, PageStore& pages) {
  return ForEachItem(list, [&](uint64_t head, absl::string_view bytes) {
    if (head == kTicketOfTickets) {
      Buffer inner;
      RETURN_IF_ERROR(pages.Read(bytes, inner));
      RETURN_IF_ERROR(FreePagesOf(inner.view(), pages));
    }
    if (head < kFirstArrival) pages.Free(bytes);
    return absl::OkStatus();
  });
}

}  // namespace sluice
