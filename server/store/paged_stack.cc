#include "store/paged_stack.h"

#include <cstdint>
#include <utility>

#include "base/status_macros.h"

namespace sluice {
namespace {

using ItemSize = uint32_t;

// A piece, as its items are taken from the end.
struct Piece {
  explicit Piece(absl::string_view bytes) {
    const char* at = bytes.data();
    ticket = ReadPart(at);
    items = bytes.substr(at - bytes.data());
  }

  absl::string_view TakeLast() {
    const size_t size = LoadAt<ItemSize>(items.end() - sizeof(ItemSize));
    items.remove_suffix(size + sizeof(ItemSize));
    return {items.end(), size};
  }

  absl::string_view ticket;
  absl::string_view items;
};

}  // namespace

absl::string_view PagedStack::top() const { return Piece(top_.view()).TakeLast(); }

absl::Status PagedStack::Push(absl::string_view item) {
  if (top_.empty() || top_.size() + item.size() + sizeof(ItemSize) > PageStore::kPageBytes) {
    Buffer ticket;
    if (!top_.empty()) RETURN_IF_ERROR(pages_.Put(top_.view(), ticket));
    top_.Clear();
    top_.AppendPart(ticket.view());
  }
  top_.Append(item);
  top_.Append(BytesOf(static_cast<ItemSize>(item.size())));
  return absl::OkStatus();
}

absl::Status PagedStack::Pop() {
  Piece piece(top_.view());
  piece.TakeLast();
  top_.Truncate(piece.items.empty() ? 0 : piece.items.end() - top_.data());
  if (!top_.empty() || piece.ticket.empty()) return absl::OkStatus();
  Buffer below;
  RETURN_IF_ERROR(pages_.Read(piece.ticket, below));
  pages_.Free(piece.ticket);
  top_ = std::move(below);
  return absl::OkStatus();
}

absl::Status PagedStack::ForEach(absl::FunctionRef<absl::Status(absl::string_view)> visit) const {
  Buffer read;
  for (absl::string_view bytes = top_.view(); !bytes.empty(); bytes = read.view()) {
    Piece piece(bytes);
    while (!piece.items.empty()) RETURN_IF_ERROR(visit(piece.TakeLast()));
    Buffer below;
    if (!piece.ticket.empty()) RETURN_IF_ERROR(pages_.Read(piece.ticket, below));
    read = std::move(below);
  }
  return absl::OkStatus();
}

}  // namespace sluice
