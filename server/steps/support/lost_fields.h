#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "codec/messages/unknown_fields.h"
#include "steps/output.h"

namespace sluice {

// Warns if a step was given `before` unknown fields, and has only `after` left. `whose` names the
// messages that had them.
inline void WarnOfLostFields(absl::string_view whose, size_t before, size_t after, int64_t position,
                             Output& out) {
  if (after >= before) return;
  out.Warn(absl::StrCat(whose, " had fields that their descriptors don't know, which are lost"),
           position, before - after);
}

}  // namespace sluice
