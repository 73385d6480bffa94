#pragma once

#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "base/place.h"
#include "record/chunk.h"
#include "record/framer.h"

namespace sluice {

// Cuts JSON text, which may arrive split at any byte, into chunks. Between seams (see Framer) it
// passes the text on unread and uncopied, so JSON Lines cost the reading thread almost nothing.
class JsonReader {
 public:
  explicit JsonReader(const Limits& limits) : framer_(limits.max_record) {}

  // Appends chunks for the records that `text` completes. `last` ends the text.
  void Read(std::string text, absl::string_view origin, bool last, Chunks& chunks);

  // Ends the text, if one is open.
  void End(Chunks& chunks);

 private:
  void Scan(absl::string_view text, bool last, Chunks& chunks);
  void PassOn(const std::shared_ptr<const std::string>& owner, absl::string_view text,
              Chunks& chunks);

  Framer framer_;
  std::string pending_;  // The framer's text.
  Place place_;          // Of the start of `pending_`.
  std::string origin_;
};

// Parses a text that should be one record. If it is not, fills `bad` but for its place, and sets
// `offset` to that of the fault.
Value ParseRecord(absl::string_view text, const Chunk::Tools& tools, BadRecord& bad,
                  size_t& offset);

// The refusal of a record that is larger or deeper than the limits, or nothing.
std::optional<BadRecord> CheckLimits(size_t size, size_t depth, const Limits& limits);

}  // namespace sluice
