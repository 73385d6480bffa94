#include "base/place.h"

#include <algorithm>

#include "base/utf8.h"

namespace sluice {
namespace {

// All input passes through here, so it counts in bytes, which the compiler vectorises.
size_t CountByte(absl::string_view text, char byte) {
  constexpr size_t kBlock = 240;
  size_t total = 0;
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) {
    uint8_t count = 0;
    for (size_t i = 0; i < kBlock; ++i) count += text[i] == byte ? 1 : 0;
    total += count;
  }
  return total + std::count(text.begin(), text.end(), byte);
}

}  // namespace

void Place::Advance(absl::string_view text) {
  if (text.empty()) return;
  if (after_cr_ && text.front() == '\n') text.remove_prefix(1);
  after_cr_ = !text.empty() && text.back() == '\r';

  size_t breaks = CountByte(text, '\n');
  for (size_t at = text.find('\r'); at != absl::string_view::npos; at = text.find('\r', at + 1)) {
    if (at + 1 == text.size() || text[at + 1] != '\n') ++breaks;
  }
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
