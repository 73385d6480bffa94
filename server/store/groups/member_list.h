// A group's members as bytes, in any order, each with its arrival. Most of a long list lies in a
// PageStore, so the list is cheap to copy. Two lists in a row are a list too.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/groups/group.h"
#include "store/page_store.h"

namespace sluice {

// Makes lists of no more than two pages, however many members they have.
class MemberListWriter {
 public:
  // `pages` must outlive it.
  explicit MemberListWriter(PageStore& pages) : pages_(pages) {}

  absl::Status Add(absl::string_view member, uint64_t arrival);
  // The pages of `list` become those of the new one.
  absl::Status Take(absl::string_view list);
  // Appends the list, and begins the next.
  absl::Status Finish(Buffer& list);

 private:
  absl::Status AddItem(uint64_t head, absl::string_view bytes);
  absl::Status PageOut(Buffer& items);

  PageStore& pages_;
  Buffer tickets_;
  Buffer members_;
};

// Adds to a list without taking a page.
void AppendMember(absl::string_view member, uint64_t arrival, Buffer& list);

absl::Status ForEachMemberIn(absl::string_view list, const PageStore& pages,
                             Group::MemberVisitor visit);
absl::Status FreePagesOf(absl::string_view list, PageStore& pages);

}  // namespace sluice
