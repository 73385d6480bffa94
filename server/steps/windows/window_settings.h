#pragma once

#include <memory>
#include <optional>

#include "expr/expr.h"
#include "expr/time/instant.h"
#include "expr/time/zone.h"
#include "steps/output.h"
#include "steps/windows/event_time.h"
#include "steps/windows/window_grid.h"

namespace sluice {

namespace v1 {
class Window;
}

// A step's `window`, compiled. Immutable.
struct WindowSettings {
  WindowSettings(const v1::Window& message, StepBuilder& builder);

  ExprPtr time;
  std::unique_ptr<const Zone> zone;
  // Nothing for sessions.
  std::optional<WindowGrid> grid;
  // The size, or the gap.
  Nanos length = 0;
  bool overlaps = false;
  // Nothing if no window closes before the data set ends.
  std::optional<Nanos> lateness;
  Nanos max_ahead;
  OutputId late;
};

}  // namespace sluice
