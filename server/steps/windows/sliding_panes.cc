#include "steps/windows/sliding_panes.h"

#include <endian.h>

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

// Windows start and end on whole milliseconds.
constexpr int64_t kNanosInMillisecond = kNanosInSecond / 1000;

std::unique_ptr<GroupCache> NewKeyTotals(const Resources& resources) {
  return std::make_unique<GroupCache>(GroupShape{.cells = 2}, resources);
}

}  // namespace

// What the stacks hold.
struct SlidingPanes::Item {
  static Item Read(absl::string_view bytes) {
    const char* at = bytes.data() + sizeof(int64_t);
    const Nanos until = Nanos{LoadAt<int64_t>(bytes.data())} * kNanosInMillisecond;
    return {{until, ReadPart(at), ReadVarint(at)}, ReadPart(at), ReadPart(at)};
  }

  Pane pane;
  absl::string_view fragment;
  // In the front.
  absl::string_view later_total;
};

SlidingPanes::SlidingPanes(const GroupShape& shape, Grouper::Merger merge,
                           const Resources& resources)
    : resources_(resources),
      keeps_totals_(!shape.has_members),
      fragments_(shape, std::move(merge), resources),
      back_(fragments_.pages()),
      front_(fragments_.pages()),
      leaving_(fragments_.pages()),
      totals_(NewKeyTotals(resources)),
      by_key_(resources) {}

absl::Status SlidingPanes::Push(const Item& item, PagedStack& stack) {
  scratch_.Clear();
  scratch_.Append(BytesOf(static_cast<int64_t>(item.pane.until / kNanosInMillisecond)));
  scratch_.AppendPart(item.pane.key);
  scratch_.AppendVarint(item.pane.settles);
  scratch_.AppendPart(item.fragment);
  scratch_.AppendPart(item.later_total);
  return stack.Push(scratch_.view());
}

absl::StatusOr<Group> SlidingPanes::TotalsOf(absl::string_view key) {
  RETURN_IF_ERROR(totals_->MakeRoom());
  return totals_->FindOrAdd(key);
}

absl::Status SlidingPanes::AddToTotal(absl::string_view fragment, Group totals, TotalCell cell) {
  if (!totals.cell(cell).empty()) {
    for (const absl::string_view part : {totals.cell(cell), fragment})
      RETURN_IF_ERROR(fragments_.Merge(part, Fragments::Pages::kBorrow));
    ASSIGN_OR_RETURN(fragment, fragments_.EndMerge(Fragments::Pages::kBorrow));
  }
  totals.SetCell(cell, fragment);
  return absl::OkStatus();
}

absl::Status SlidingPanes::Add(const Pane& pane, Group group, Grouper::Members members) {
  ASSIGN_OR_RETURN(const absl::string_view fragment, fragments_.Write(group, members));
  first_until_in_back_ = std::min(first_until_in_back_, pane.until);
  RETURN_IF_ERROR(Push({pane, fragment}, back_));
  if (!keeps_totals_) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Group totals, TotalsOf(pane.key));
  return AddToTotal(fragment, totals, kOfBack);
}

absl::Status SlidingPanes::AddOnce(const Pane& pane, Group group, Grouper::Members members) {
  ASSIGN_OR_RETURN(const absl::string_view fragment, fragments_.Write(group, members));
  return Push({pane, fragment}, leaving_);
}

absl::Status SlidingPanes::TurnOver() {
  // This also drops the keys that have no pane left.
  totals_ = NewKeyTotals(resources_);
  first_until_in_back_ = kDusk;
  while (!back_.empty()) {
    Item item = Item::Read(back_.top());
    if (keeps_totals_) {
      ASSIGN_OR_RETURN(const Group totals, TotalsOf(item.pane.key));
      item.later_total = totals.cell(kOfFront);
      RETURN_IF_ERROR(Push(item, front_));
      RETURN_IF_ERROR(AddToTotal(item.fragment, totals, kOfFront));
    } else {
      RETURN_IF_ERROR(front_.Push(back_.top()));
    }
    RETURN_IF_ERROR(back_.Pop());
    RETURN_IF_ERROR(resources_.cancellation.Check());
  }
  return absl::OkStatus();
}

absl::Status SlidingPanes::TakeLeaving(Nanos next_start) {
  while (true) {
    if (front_.empty() && first_until_in_back_ <= next_start) RETURN_IF_ERROR(TurnOver());
    if (front_.empty()) return absl::OkStatus();
    const Item item = Item::Read(front_.top());
    if (item.pane.until > next_start) return absl::OkStatus();
    if (keeps_totals_) {
      ASSIGN_OR_RETURN(const Group totals, TotalsOf(item.pane.key));
      totals.SetCell(kOfFront, item.later_total);
    }
    RETURN_IF_ERROR(leaving_.Push(front_.top()));
    RETURN_IF_ERROR(front_.Pop());
  }
}

// An entry's key is the group's and its arrival, and its position is what it settles.
absl::Status SlidingPanes::SortByKey() {
  const auto add = [this](absl::string_view key, absl::string_view fragment, uint64_t settles) {
    if (fragment.empty()) return absl::OkStatus();
    scratch_.Clear();
    scratch_.Append(key);
    scratch_.Append(BytesOf(htobe64(Fragments::ArrivalOf(fragment))));
    return by_key_.Add({scratch_.view(), fragment, 0, static_cast<int64_t>(settles)});
  };
  const auto add_all = [&](const PagedStack& stack) {
    return stack.ForEach([&](absl::string_view bytes) {
      const Item item = Item::Read(bytes);
      return add(item.pane.key, item.fragment, &stack == &leaving_ ? item.pane.settles : 0);
    });
  };
  RETURN_IF_ERROR(add_all(leaving_));
  if (!keeps_totals_) {
    RETURN_IF_ERROR(add_all(front_));
    return add_all(back_);
  }
  return totals_->ForEachInAnyOrder([&](Group totals) {
    RETURN_IF_ERROR(add(GroupCache::KeyOf(totals), totals.cell(kOfFront), 0));
    return add(GroupCache::KeyOf(totals), totals.cell(kOfBack), 0);
  });
}

absl::Status SlidingPanes::MergeByKey() {
  bool is_merging = false;
  uint64_t settles = 0;
  const auto end_key = [&] {
    if (!std::exchange(is_merging, false)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const absl::string_view merged,
                     fragments_.EndMerge(Fragments::Pages::kBorrow));
    return fragments_.Line(merged, std::exchange(settles, 0));
  };
  RETURN_IF_ERROR(sluice::Drain(by_key_, [&](const SortEntry& entry) {
    const absl::string_view key = entry.key.substr(0, entry.key.size() - sizeof(uint64_t));
    if (!is_merging || key != scratch_.view()) {
      RETURN_IF_ERROR(end_key());
      scratch_.Clear();
      scratch_.Append(key);
      is_merging = true;
    }
    settles += entry.position;
    return fragments_.Merge(entry.payload, Fragments::Pages::kBorrow);
  }));
  return end_key();
}

absl::Status SlidingPanes::CloseWindow(
    Nanos next_start, absl::FunctionRef<absl::Status(Group, Grouper::Members, uint64_t)> visit) {
  RETURN_IF_ERROR(TakeLeaving(next_start));
  RETURN_IF_ERROR(SortByKey());
  RETURN_IF_ERROR(MergeByKey());
  RETURN_IF_ERROR(fragments_.VisitByArrival([&](absl::string_view fragment, uint64_t settles) {
    return fragments_.Read(fragment, [&](Group group, Grouper::Members members) {
      return visit(group, members, settles);
    });
  }));
  while (!leaving_.empty()) {
    RETURN_IF_ERROR(fragments_.Free(Item::Read(leaving_.top()).fragment));
    RETURN_IF_ERROR(leaving_.Pop());
  }
  return resources_.cancellation.Check();
}

absl::Status SlidingPanes::Drain(
    absl::FunctionRef<absl::Status(Nanos, Group, Grouper::Members)> visit) {
  while (!empty()) {
    if (front_.empty()) RETURN_IF_ERROR(TurnOver());
    const Item item = Item::Read(front_.top());
    RETURN_IF_ERROR(fragments_.Read(item.fragment, [&](Group group, Grouper::Members members) {
      return visit(item.pane.until, group, members);
    }));
    RETURN_IF_ERROR(front_.Pop());
  }
  return absl::OkStatus();
}

}  // namespace sluice
