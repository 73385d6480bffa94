#pragma once

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "record/value.h"

namespace sluice {

// Joins values into one text, skipping null and missing. What is not text is written as its JSON.
class TextJoiner {
 public:
  // It empties `text`, and writes there.
  explicit TextJoiner(Buffer& text) : text_(text) { text_.Clear(); }

  void Add(Value value, absl::string_view separator) {
    if (value.is_nullish()) return;
    if (started_) text_.Append(separator);
    started_ = true;
    if (value.is_container()) {
      value.AppendJson(text_);
    } else {
      text_.Append(value.text());
    }
  }

  // Whether anything was added, if only an empty text.
  bool started() const { return started_; }
  absl::string_view text() const { return text_.view(); }

 private:
  Buffer& text_;
  bool started_ = false;
};

}  // namespace sluice
