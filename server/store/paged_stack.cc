#include "store/paged_stack.h"

#include <cstdint>

#include "base/status_macros.h"

namespace sluice {
namespace {

// In a piece, each item is followed by its size.
using ItemSize = uint32_t;

void EndItem(size_t begin, Buffer& piece) {
  piece.Append(BytesOf(static_cast<ItemSize>(piece.size() - begin)));
}

absl::string_view TakeLastItem(absl::string_view& piece) {
  const size_t size = LoadAt<ItemSize>(piece.end() - sizeof(ItemSize));
  piece.remove_suffix(size + sizeof(ItemSize));
  return {piece.end(), size};
}

// The result is valid until the piece grows.
absl::string_view TakeLastItem(Buffer& piece) {
  absl::string_view rest = piece.view();
  const absl::string_view item = TakeLastItem(rest);
  piece.Truncate(rest.size());
  return item;
}

}  // namespace

absl::string_view PagedStack::top() const {
  absl::string_view piece = top_.view();
  return TakeLastItem(piece);
}

absl::Status PagedStack::Push(absl::string_view item) {
  if (!top_.empty() && top_.size() + item.size() + sizeof(ItemSize) > PageStore::kPageBytes) {
    const size_t begin = tickets_.size();
    RETURN_IF_ERROR(pages_.Put(top_.view(), tickets_));
    EndItem(begin, tickets_);
    top_.Clear();
  }
  top_.Append(item);
  EndItem(top_.size() - item.size(), top_);
  return absl::OkStatus();
}

absl::Status PagedStack::Pop() {
  TakeLastItem(top_);
  if (!top_.empty() || tickets_.empty()) return absl::OkStatus();
  const absl::string_view ticket = TakeLastItem(tickets_);
  RETURN_IF_ERROR(pages_.Read(ticket, top_));
  pages_.Free(ticket);
  return absl::OkStatus();
}

absl::Status PagedStack::ForEach(absl::FunctionRef<absl::Status(absl::string_view)> visit) const {
  Buffer lower;
  absl::string_view tickets = tickets_.view();
  for (absl::string_view piece = top_.view(); !piece.empty();) {
    RETURN_IF_ERROR(visit(TakeLastItem(piece)));
    if (!piece.empty() || tickets.empty()) continue;
    lower.Clear();
    RETURN_IF_ERROR(pages_.Read(TakeLastItem(tickets), lower));
    piece = lower.view();
  }
  return absl::OkStatus();
}

}  // namespace sluice
