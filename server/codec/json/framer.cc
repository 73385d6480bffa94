#include "codec/json/framer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

constexpr size_t kNone = absl::string_view::npos;

bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }

bool IsOneOf(char c, absl::string_view set) { return set.find(c) != kNone; }

bool IsSeam(absl::string_view text, size_t line_feed) {
  if (line_feed + 1 == text.size() || text[line_feed + 1] != '{') return false;
  const absl::string_view before = text.substr(0, line_feed);
  return absl::EndsWith(before, "}") || absl::EndsWith(before, "}\r");
}

// Whether a line that follows a broken one belongs to it, as in indented JSON.
bool LooksLikeContinuation(absl::string_view line) {
  return IsOneOf(line.front(), " \t\"}],") || absl::EndsWith(line, "},");
}

}  // namespace

void Framer::Scan(absl::string_view text, bool last, Vector<Frame>& frames) {
  text_ = text;
  last_ = last;
  frames_ = &frames;
  for (bool more = true; more;) {
    switch (state_) {
      case State::kTop:
        more = ScanTop();
        break;
      case State::kRecord:
      case State::kElement:
        more = ScanValue();
        break;
      case State::kAfterRecord:
        more = ScanAfterRecord();
        break;
      case State::kStrayLine:
        more = ScanStrayLine();
        break;
      case State::kBeforeElement:
        more = ScanBeforeElement();
        break;
      case State::kFailed:
        begin_ = at_ = text.size();
        more = false;
        break;
    }
  }
  if (at_ - begin_ > max_record_) Add(Frame::Type::kLine, begin_, at_);
  if (last) indented_ = false;
}

size_t Framer::Discard() {
  at_ -= begin_;
  return std::exchange(begin_, 0);
}

bool Framer::ScanTop() {
  for (; at_ < text_.size() && IsJsonSpace(text_[at_]); ++at_) indented_ = !IsLineEnd(text_[at_]);
  begin_ = at_;
  const absl::string_view rest = text_.substr(at_);
  if (rest.empty()) return false;
  if (rest.front() == '[') return ScanArrayStart();
  // Files that were strung together each bring their own mark.
  if (absl::StartsWith(rest, kByteOrderMark)) {
    at_ += kByteOrderMark.size();
    return true;
  }
  if (!last_ && absl::StartsWith(kByteOrderMark, rest)) return false;
  Begin(rest.front() == '{' ? State::kRecord : State::kStrayLine);
  // The inside of indented JSON whose start was lost. What follows may look like records.
  multi_line_ = indented_ && IsOneOf(rest.front(), "\"}]");
  return true;
}

// Tells an array from a stray line such as "[INFO] started".
bool Framer::ScanArrayStart() {
  constexpr size_t kLookAhead = 64;
  const absl::string_view ahead = text_.substr(at_ + 1, kLookAhead);
  const size_t begin = ahead.find_first_not_of(" \t");
  const size_t end = ahead.find_first_of(" \t\r\n,[]{}\"/", begin);
  if (end == kNone && !last_ && ahead.size() < kLookAhead) return false;
  const absl::string_view word = end == kNone ? "" : ahead.substr(begin, end - begin);
  if (word.empty() || IsJsonNumber(word) || word == "null" || word == "true" || word == "false") {
    previous_ = text_[at_++];
    state_ = State::kBeforeElement;
  } else {
    Begin(State::kStrayLine);
  }
  return true;
}

void Framer::Begin(State state) {
  state_ = state;
  begin_ = at_;
  depth_ = 0;
  in_string_ = new_line_ = multi_line_ = false;
}

// Stops after the closing quote, at a line end, or at the end of the text; true for the first.
bool Framer::SkipString() {
  for (; at_ < text_.size(); ++at_) {
    const char c = text_[at_];
    if (c == '"') {
      ++at_;
      in_string_ = false;
      return true;
    }
    if (IsLineEnd(c)) break;
    if (c != '\\') continue;
    if (at_ + 1 == text_.size()) break;
    if (!IsLineEnd(text_[at_ + 1])) ++at_;
  }
  return false;
}

bool Framer::ScanValue() {
  const bool in_array = state_ == State::kElement;
  while ((!in_string_ || SkipString()) && at_ < text_.size()) {
    const char c = text_[at_];
    if (IsJsonSpace(c)) {
      new_line_ = new_line_ || IsLineEnd(c);
      ++at_;
      continue;
    }
    if (std::exchange(new_line_, false)) {
      if (c == '{' && !IsOneOf(previous_, ":,[")) {
        BreakOff();
        return true;
      }
      multi_line_ = true;
    }
    previous_ = c;
    if (in_array && depth_ <= 0 && (c == ',' || c == ']')) {
      state_ = c == ',' ? State::kBeforeElement : State::kTop;
      Add(Frame::Type::kBlock, begin_, at_++);
      return true;
    }
    ++at_;
    in_string_ = c == '"';
    if (c == '{' || c == '[') ++depth_;
    if ((c == '}' || c == ']') && --depth_ == 0 && !in_array) {
      state_ = State::kAfterRecord;
      return true;
    }
  }
  const bool line_ends_in_string = at_ < text_.size() && IsLineEnd(text_[at_]);
  if (!line_ends_in_string) {
    if (!last_) return false;
    at_ = text_.size();
  }
  BreakOff();
  return true;
}

void Framer::BreakOff() {
  const absl::string_view value = text_.substr(begin_, at_ - begin_);
  const size_t end = begin_ + value.find_last_not_of(" \t\r\n") + 1;
  if (std::exchange(state_, State::kTop) == State::kElement) {
    Add(Frame::Type::kBlock, begin_, end);
    Add(Frame::Type::kUnclosedArray, end, end);
    return;
  }
  // Lines of JSON Lines that were cut short can look like the start of one long record.
  const std::vector<absl::string_view> lines =
      absl::StrSplit(value, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
  if (std::any_of(lines.begin() + 1, lines.end(), LooksLikeContinuation)) {
    return Add(Frame::Type::kBlock, begin_, end);
  }
  for (const absl::string_view line : lines) {
    Add(Frame::Type::kLine, line.begin() - text_.begin(), line.end() - text_.begin());
  }
}

bool Framer::ScanAfterRecord() {
  while (at_ < text_.size() && IsOneOf(text_[at_], " \t")) ++at_;
  if (at_ == text_.size() && !last_) return false;
  if (at_ < text_.size() && !IsOneOf(text_[at_], "\r\n{[\xEF")) {
    state_ = State::kStrayLine;
    return true;
  }
  state_ = State::kTop;
  Add(multi_line_ ? Frame::Type::kBlock : Frame::Type::kLine, begin_, at_);
  return true;
}

bool Framer::ScanStrayLine() {
  at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
  if (at_ == text_.size() && !last_) return false;
  state_ = State::kTop;
  const absl::string_view line = text_.substr(begin_, at_ - begin_);
  // The end of a record over several lines, whose inner objects may have passed for records.
  const bool closes_something =
      IsOneOf(line.front(), "]}") && line.find_first_not_of("]}, \t") == kNone;
  // UTF-16 has zeros all through it, so none of its lines is any better than this one.
  const bool hopeless = multi_line_ || LooksLikeUtf16(line) || closes_something;
  Add(hopeless ? Frame::Type::kBlock : Frame::Type::kLine, begin_, at_);
  return true;
}

bool Framer::ScanBeforeElement() {
  while (at_ < text_.size() && IsJsonSpace(text_[at_])) ++at_;
  begin_ = at_;
  if (at_ == text_.size()) {
    if (last_) Add(Frame::Type::kUnclosedArray, at_, at_);
    return last_;
  }
  if (text_[at_] == ']' && previous_ == '[') {
    ++at_;
    state_ = State::kTop;
  } else if (IsOneOf(text_[at_], ",]")) {
    // An element is missing. The parser says so, given the punctuation.
    Add(Frame::Type::kBlock, at_, at_ + 1);
    state_ = State::kFailed;
  } else {
    Begin(State::kElement);
  }
  return true;
}

void Framer::Add(Frame::Type type, size_t begin, size_t end) {
  if (state_ == State::kFailed) return;
  if (end - begin > max_record_) type = Frame::Type::kTooLarge;
  if (type > Frame::Type::kBlock) state_ = State::kFailed;
  frames_->push_back({type, begin, end});
}

bool LooksLikeUtf16(absl::string_view line) {
  // A run of zeros is what a crash leaves in a file.
  const bool has_lone_zero =
      absl::StrContains(line.substr(0, 4), '\0') && !absl::StartsWith(line, {"\0\0", 2});
  return has_lone_zero || absl::StartsWith(line, "\xFF\xFE");
}

size_t FindSeam(absl::string_view text, size_t from) {
  for (size_t at = text.find('\n', from); at != kNone; at = text.find('\n', at + 1)) {
    if (IsSeam(text, at)) return at + 1;
  }
  return kNone;
}

size_t FindLastSeam(absl::string_view text) {
  for (size_t at = text.rfind('\n'); at != kNone && at > 0; at = text.rfind('\n', at - 1)) {
    if (IsSeam(text, at)) return at + 1;
  }
  return kNone;
}

}  // namespace sluice
