#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/masks/json_masks.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "engine/output/failure_notes.h"
#include "mesh/body_codec.h"
#include "mesh/refusal.h"
#include "record/json/json_text.h"

namespace sluice::mesh {
namespace {

enum class Shape : uint8_t { kUnknown, kObject, kArray, kLines };

// Finds the shape of a text that comes in pieces. The decoder would take any mix of objects and
// arrays, and doesn't say which it saw. This follows only brackets and strings, to the end of the
// first value, and leaves the rest for the decoder to judge.
class Outline {
 public:
  explicit Outline(bool expects_lines) : expects_lines_(expects_lines) {}

  Shape shape() const { return shape_; }

  absl::Status Follow(absl::string_view text) {
    for (size_t at = 0; at < text.size() && shape_ != Shape::kLines;) {
      if (depth_ > 0) {
        at = SkipInside(text, at);
      } else if (!TakeOutside(text[at++])) {
        return Malformed(shape_ == Shape::kUnknown
                             ? "the body is not a JSON object or array"
                             : absl::StrCat("the body goes on after its JSON ends, at byte ",
                                            bytes_before_ + at));
      }
    }
    bytes_before_ += text.size();
    return absl::OkStatus();
  }

  absl::Status End() {
    if (shape_ != Shape::kUnknown) return absl::OkStatus();
    shape_ = Shape::kLines;
    return expects_lines_ ? absl::OkStatus() : Malformed("the body is blank");
  }

 private:
  // False if `c` can't stand there.
  bool TakeOutside(char c) {
    if (IsJsonSpace(c)) {
      is_on_later_line_ = is_on_later_line_ || (c == '\n' && shape_ != Shape::kUnknown);
    } else if (c == '{' && (shape_ == Shape::kUnknown ? expects_lines_ : MayBeSecondLine())) {
      shape_ = Shape::kLines;
    } else if (shape_ == Shape::kUnknown && (c == '{' || c == '[')) {
      shape_ = c == '{' ? Shape::kObject : Shape::kArray;
      depth_ = 1;
    } else {
      return shape_ == Shape::kUnknown && absl::StrContains(kByteOrderMark, c);
    }
    return true;
  }

  // Many services send JSON Lines as application/json.
  bool MayBeSecondLine() const { return shape_ == Shape::kObject && is_on_later_line_; }

  // Returns where the first value ends, or the text does.
  size_t SkipInside(absl::string_view text, size_t at) {
    while (at < text.size() && depth_ > 0) {
      const char c = text[at++];
      if (std::exchange(is_escaped_, false)) continue;
      if (c == '"') {
        is_in_string_ = !is_in_string_;
      } else if (is_in_string_) {
        is_escaped_ = c == '\\';
      } else if (c == '{' || c == '[') {
        if (const size_t whole = WholeValuesAt(text.substr(at - 1)); whole > 0) {
          at += whole - 1;
        } else {
          ++depth_;
        }
      } else if (c == '}' || c == ']') {
        --depth_;
      }
    }
    return at;
  }

  // How much of `text`, which starts with a bracket, can be skipped without a change of depth.
  size_t WholeValuesAt(absl::string_view text) const {
    // A search that finds none has read all the text, so it can't be tried at every level.
    constexpr size_t kDeepest = 2;
    if (depth_ > kDeepest) return 0;
    const std::vector<size_t> ends = FindElementEnds(text, /*spacing=*/text.size());
    return ends.empty() ? 0 : ends.back();
  }

  const bool expects_lines_;
  Shape shape_ = Shape::kUnknown;
  size_t bytes_before_ = 0;
  size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  // Than that on which the first value ended.
  bool is_on_later_line_ = false;
};

class JsonCodec final : public BodyCodec {
 public:
  explicit JsonCodec(const BodyType& type)
      : outline_(type.format == BodyType::Format::kJsonLines) {}

  v1::Encoding encoding() const override { return v1::ENCODING_JSON; }

  absl::StatusOr<Batch> Read(Pieces pieces, bool is_last) override {
    for (const SharedBytes& piece : pieces) RETURN_IF_ERROR(outline_.Follow(piece.view));
    if (is_last) RETURN_IF_ERROR(outline_.End());
    Batch batch{.encoding = encoding(), .content = std::move(pieces), .continues = !is_last};
    // The decoder is fastest with a record that lies in one piece.
    if (outline_.shape() == Shape::kObject && batch.content.size() > 1)
      batch.content = {batch.WholeContent()};
    return batch;
  }

  // Each result ends with a line feed, and has no other.
  std::string Write(const Batch& results) override {
    std::string text;
    text.reserve(results.content_size());
    for (const SharedBytes& piece : results.content)
      text.append(piece.view.data(), piece.view.size());
    if (outline_.shape() != Shape::kArray) return text;
    for (size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at))
      text[at] = ',';
    return text;
  }

  absl::Status Complete(const v1::Report& report, Pieces& body) override {
    if (outline_.shape() == Shape::kLines) return absl::OkStatus();
    if (outline_.shape() == Shape::kObject && report.records_out() != 1) {
      return QuotingNoRecord(
          Failure(ProblemKind::kRecord,
                  absl::StrCat("the body is one object, so it needs one result, but it gives ",
                               Counted(report.records_out(), "result"))));
    }
    if (!body.empty()) body.back().view.remove_suffix(1);
    if (outline_.shape() == Shape::kArray) {
      body.insert(body.begin(), {.view = "["});
      body.push_back({.view = "]"});
    }
    return absl::OkStatus();
  }

 private:
  Outline outline_;
};

}  // namespace

std::unique_ptr<BodyCodec> NewJsonCodec(const BodyType& type) {
  return std::make_unique<JsonCodec>(type);
}

}  // namespace sluice::mesh
