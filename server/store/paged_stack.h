#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/page_store.h"

namespace sluice {

// A stack of byte strings, of which all but the last few lie in a PageStore.
class PagedStack {
 public:
  // `pages` must outlive it.
  explicit PagedStack(PageStore& pages) : pages_(pages) {}

  bool empty() const { return top_.empty(); }
  // Valid until it changes.
  absl::string_view top() const;

  absl::Status Push(absl::string_view item);
  absl::Status Pop();
  // From the top down.
  absl::Status ForEach(absl::FunctionRef<absl::Status(absl::string_view)> visit) const;

 private:
  PageStore& pages_;
  // The last *piece*: the ticket of the piece below as a part, which is empty at the bottom, and
  // then one item or more, each followed by its size.
  Buffer top_;
};

}  // namespace sluice
