#include "steps/windows/panes.h"

#include "base/status_macros.h"

namespace sluice {

absl::Status Panes::Drain(Visitor visit) {
  for (char* data : panes_) {
    const Group pane(data, heap_);
    const auto [first, last] = LoadAt<Windows>(pane.key().data());
    RETURN_IF_ERROR(visit(first, last, pane.key().substr(sizeof(Windows)), pane));
  }
  slots_ = {};
  panes_ = Vector<char*>();
  heap_.Clear();
  first_end_ = kDusk;
  return absl::OkStatus();
}

}  // namespace sluice
