#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "record/value.h"

namespace sluice {

// Joins values into one text, skipping null and missing. What is not text is written as its JSON.
class TextJoiner {
 public:
  void Add(Value value, absl::string_view separator) {
    if (value.is_nullish()) return;
    if (started_) text_.append(separator.data(), separator.size());
    started_ = true;
    if (value.is_container()) {
      value.AppendJson(text_);
    } else {
      text_.append(value.text().data(), value.text().size());
    }
  }

  // Whether anything was added, if only an empty text.
  bool started() const { return started_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  bool started_ = false;
};

}  // namespace sluice
