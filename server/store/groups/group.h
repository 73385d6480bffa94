#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "base/prefetch.h"
#include "record/arena.h"
#include "store/hash_set.h"

namespace sluice {

// What a step keeps for each key. It is plain bytes, so the engine can move it between threads and
// to disk without the step's help.
struct GroupShape {
  // A *state* of fixed size, which starts as zeros and holds no pointer.
  size_t state_bytes = 0;
  // Byte strings that can be replaced.
  size_t cells = 0;
  // Whether it has a list of byte strings that only grows.
  bool has_members = false;
  // They may be visited in any order, which can save sorting them.
  bool ignores_member_order = false;
};

// The memory of some groups of one shape. Used by one thread at a time.
class GroupHeap {
 public:
  explicit GroupHeap(const GroupShape& shape)
      : shape_(shape),
        cells_offset_(sizeof(Header) + (shape.has_members ? sizeof(void*) : 0)),
        state_offset_(cells_offset_ + shape.cells * sizeof(void*)),
        key_offset_(state_offset_ + shape.state_bytes) {}

  size_t bytes() const { return arena_.bytes() + distinct_.bytes(); }
  void Clear() {
    arena_.Reset();
    distinct_.Clear();
  }

 private:
  friend class Group;

  // A group is this, its newest member if it has members, its cells, its state, its key and its
  // label.
  struct Header {
    uint64_t morsel;
    int64_t position;
    uint64_t size;
    uint32_t key_size;
    uint32_t label_size;
  };

  // Followed by its bytes.
  struct Member {
    absl::string_view bytes() const { return {reinterpret_cast<const char*>(this + 1), size}; }

    const Member* older;
    uint64_t morsel;
    uint64_t size : 46;
    // Free bytes after it, where the group's next members may lie, so that they are quick to visit.
    uint64_t room : 16;
    uint64_t is_distinct : 1;
    // Its bytes are the address of another group's list.
    uint64_t is_joint : 1;
  };

  struct DistinctMember {
    static constexpr uint8_t kLong = UINT8_MAX;

    size_t hash() const { return own_hash; }

    uint64_t own_hash : 56;
    // Most members are a few bytes, which are kept here to save a look at memory elsewhere.
    // Otherwise the size is kLong, and `content` is the Member's address.
    uint64_t size : 8;
    uint64_t content;
    const void* group;
  };

  const GroupShape shape_;
  const size_t cells_offset_;
  const size_t state_offset_;
  const size_t key_offset_;
  Arena arena_;
  HashSet<DistinctMember> distinct_;
};

// A handle to what is kept for one key. What is written through it takes memory from its heap,
// which may be another than the one that the group lies in.
class Group {
 public:
  using MemberVisitor = absl::FunctionRef<absl::Status(absl::string_view bytes, uint64_t morsel)>;

  // `label` is any bytes that stay with it. The other two are those of its first record.
  static Group New(absl::string_view key, absl::string_view label, uint64_t morsel,
                   int64_t position, GroupHeap& heap);
  Group(char* data, GroupHeap& heap) : data_(data), heap_(&heap) {}

  char* data() const { return data_; }
  absl::string_view key() const { return {data_ + heap_->key_offset_, header().key_size}; }
  absl::string_view label() const { return {key().end(), header().label_size}; }
  uint64_t morsel() const { return header().morsel; }
  int64_t position() const { return header().position; }
  // Its records.
  uint64_t& size() const { return header().size; }

  // `T` lies at `offset` in the state, a multiple of 8.
  template <typename T>
  T& state(size_t offset = 0) const {
    static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 8);
    return *reinterpret_cast<T*>(data_ + heap_->state_offset_ + offset);
  }

  absl::string_view cell(size_t index) const {
    const Cell* cell = cells()[index];
    return cell == nullptr ? absl::string_view()
                           : absl::string_view(reinterpret_cast<const char*>(cell + 1), cell->size);
  }
  void SetCell(size_t index, absl::string_view bytes) const;
  // Puts `bytes` in place of the cell's from `begin` up to `end`.
  void SpliceCell(size_t index, size_t begin, size_t end, absl::string_view bytes) const;
  // The same as SetCell() with the cell of a group that is being merged into this one. If the two
  // handles have the same heap, `other` must not be used after the merge.
  void TakeCell(size_t index, Group other) const {
    if (heap_ != other.heap_) return SetCell(index, other.cell(index));
    cells()[index] = other.cells()[index];
  }

  // `morsel` must not decrease.
  void AddMember(absl::string_view bytes, uint64_t morsel) const { Link(bytes, morsel); }
  // The same, unless this heap has added those bytes to it before. Returns whether it did.
  bool AddDistinctMember(absl::string_view bytes, uint64_t morsel) const {
    return AddDistinctMember(bytes, morsel, PrefetchDistinct(bytes));
  }
  // The same in two halves, so that many waits for memory can overlap.
  size_t PrefetchDistinct(absl::string_view bytes) const;
  bool AddDistinctMember(absl::string_view bytes, uint64_t morsel, size_t hash) const;
  // For a merge: adds one whose place among the others doesn't matter.
  void AddLooseMember(absl::string_view bytes) const { Link(bytes, newest_morsel()); }
  void TakeMembers(Group other) const;
  // Cells and members lie all over memory. These start to fetch what adding a record reads, and
  // what visiting several groups does.
  void PrefetchParts() const {
    if (heap_->shape_.has_members) Prefetch(newest() == nullptr ? nullptr : &newest()->morsel + 1);
    for (size_t i = 0; i < heap_->shape_.cells; ++i) {
      if (cells()[i] != nullptr) Prefetch(cells()[i]);
    }
  }
  static void PrefetchForVisit(std::span<const Group> groups);
  // In the order of their morsels, and then of their adding, unless the shape ignores that.
  absl::Status ForEachMember(MemberVisitor visit) const;

  Group CopyTo(GroupHeap& heap) const;

  // All but its key, morsel, position and members, as bytes; and back.
  void Save(Buffer& out) const;
  static Group Load(const char* saved, uint64_t morsel, int64_t position, GroupHeap& heap);

 private:
  using Header = GroupHeap::Header;
  using Member = GroupHeap::Member;

  // Followed by its bytes.
  struct Cell {
    uint32_t size;
    uint32_t capacity;
  };

  using MemberAddresses = absl::InlinedVector<const Member*, 32, ChargedAllocator<const Member*>>;

  // As ForEachMember() visits them.
  MemberAddresses Members() const;
  uint64_t newest_morsel() const { return newest() == nullptr ? morsel() : newest()->morsel; }
  Cell* NewCell(size_t size, const Cell* outgrown) const;
  Member* Link(absl::string_view bytes, uint64_t morsel) const;

  Header& header() const { return *reinterpret_cast<Header*>(data_); }
  Cell** cells() const { return reinterpret_cast<Cell**>(data_ + heap_->cells_offset_); }
  const Member*& newest() const {
    return *reinterpret_cast<const Member**>(data_ + sizeof(Header));
  }

  char* data_;
  GroupHeap* heap_;
};

// A view of a cell that is an array of `T`, for which it may not be aligned.
template <typename T>
auto ArrayIn(absl::string_view cell) {
  return std::views::iota(size_t{0}, cell.size() / sizeof(T)) |
         std::views::transform(
             [cell](size_t index) { return LoadAt<T>(cell.data() + index * sizeof(T)); });
}

}  // namespace sluice
