#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "base/allocator.h"

namespace sluice {

// The bytes of one record, or of whatever stands in its place.
struct Frame {
  enum class Type : uint8_t {
    kLine,           // If it is malformed, reading can safely go on after it.
    kBlock,          // If it is malformed, reading can't: it is indented JSON or part of an array.
    kUnclosedArray,  // Not a record: an array breaks off here. Nothing follows.
    kTooLarge,       // A record starts here that is past the limit. Nothing follows.
  };

  Type type;
  size_t begin;
  size_t end;
};

// Finds the records in JSON text: objects, or arrays of them, separated by any whitespace. It
// follows only brackets, strings and line ends; the parser judges what is inside. The frames don't
// depend on how the text is cut into calls.
//
// In valid JSON, `}`, a line break and `{` meet only between top-level records. The framer always
// ends a record at such a *seam*, exactly as it would at the end of the text. So a text can be cut
// at its seams and the pieces read independently.
class Framer {
 public:
  explicit Framer(size_t max_record) : max_record_(max_record) {}

  // Appends the frames that are complete in `text`, which is the last call's text, less what
  // Discard() dropped, plus what arrived since. After `last`, the next call starts a new text.
  void Scan(absl::string_view text, bool last, Vector<Frame>& frames);

  // Forgets the start of the text that no future frame will cover, and returns its size.
  size_t Discard();

  // Whether the text so far ends between top-level records.
  bool at_top_level() const { return state_ == State::kTop; }
  // Whether it ends in a top-level array, and whether between two of its elements.
  bool is_in_array() const { return state_ == State::kElement || is_before_element(); }
  bool is_before_element() const { return state_ == State::kBeforeElement; }

  // Forgets the text, and takes the next to follow a comma in a top-level array.
  void RestartBeforeElement() {
    state_ = State::kBeforeElement;
    at_ = begin_ = 0;
    previous_ = ',';
  }

 private:
  enum class State : uint8_t {
    kTop,
    kRecord,         // In a top-level object.
    kAfterRecord,    // After it, before anything else on its line.
    kStrayLine,      // In a line that is no record.
    kBeforeElement,  // In a top-level array, after `[` or `,`.
    kElement,
    kFailed,
  };

  // Each moves on from its state, and returns false if that needs more text.
  bool ScanTop();
  bool ScanArrayStart();
  bool ScanValue();
  bool ScanAfterRecord();
  bool ScanStrayLine();
  bool ScanBeforeElement();

  bool SkipString();
  void Begin(State state);
  // Ends a value whose brackets or quotes are still open.
  void BreakOff();
  void Add(Frame::Type type, size_t begin, size_t end);

  const size_t max_record_;
  State state_ = State::kTop;
  size_t at_ = 0;
  size_t begin_ = 0;  // Of the frame being read.
  int64_t depth_ = 0;
  bool in_string_ = false;
  bool new_line_ = false;    // A line ended since `previous_`.
  bool multi_line_ = false;  // A line ended since `begin_`.
  bool indented_ = false;    // At the top level: this line starts with a blank.
  char previous_ = 0;        // The last byte that was no whitespace.

  // Valid during Scan().
  absl::string_view text_;
  bool last_ = false;
  Vector<Frame>* frames_ = nullptr;
};

bool LooksLikeUtf16(absl::string_view line);

// The offset of the `{` of the first seam at or after `from`, or of the last seam. Else npos.
size_t FindSeam(absl::string_view text, size_t from);
size_t FindLastSeam(absl::string_view text);

}  // namespace sluice
