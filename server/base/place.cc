#include "base/place.h"

#include "base/masks/text_masks.h"
#include "base/utf8.h"

namespace sluice {

void Place::Advance(absl::string_view text) {
  if (text.empty()) return;
  if (after_cr_ && text.front() == '\n') text.remove_prefix(1);
  after_cr_ = !text.empty() && text.back() == '\r';

  const LineSurvey ends = CountLineEnds(text);
  const size_t breaks = ends.line_feeds + ends.lone_returns;
  if (breaks > 0) {
    line_ += breaks;
    column_ = 1;
    text.remove_prefix(text.find_last_of("\r\n") + 1);
  }
  column_ += CountCodePoints(text);
  // A byte order mark takes no column, as in an editor.
  for (size_t at = text.find(kByteOrderMark); at < text.size();
       at = text.find(kByteOrderMark, at + 1))
    --column_;
}

void Place::EndLine() {
  if (column_ > 1) ++line_;
  column_ = 1;
}

}  // namespace sluice
