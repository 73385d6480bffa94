#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/masks/json_masks.h"
#include "base/place.h"
#include "codec/json/framer.h"
#include "codec/json/json.h"
#include "codec/json/text_chunk.h"
#include "codec/transcoder.h"

namespace sluice {
namespace {

using Layout = TextChunk::Layout;

// Cuts JSON text, which may arrive split at any byte, into chunks. Between seams (see Framer), and
// between the elements of an array, it passes the text on uncopied and all but unread. Only what
// lies across two batches, or is laid out in some other way, goes through the framer.
class TextDecoder final : public Decoder {
 public:
  explicit TextDecoder(const Limits& limits) : framer_(limits.max_record) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    if (batch.origin != origin_ && !batch.origin.empty()) {
      End(chunks);
      origin_ = batch.origin;
      place_ = Place();
    }
    for (size_t i = 0; i < batch.content.size(); ++i) {
      const bool is_last = i + 1 == batch.content.size();
      ReadPiece(batch.content[i], is_last && !batch.continues,
                is_last ? "" : batch.content[i + 1].view, chunks);
    }
    if (!batch.continues) End(chunks);
    return absl::OkStatus();
  }

  void End(Chunks& chunks) override {
    FramePart("", /*is_last=*/true, chunks);
    place_.EndLine();
  }

  void Note(InputProgress& progress) const override {
    progress.origin = origin_;
    progress.line = place_.line();
  }

  void Resume(const InputProgress& progress) override {
    origin_ = progress.origin;
    place_ = Place(progress.line);
  }

 private:
  // `next` is the piece that follows in the batch, if any.
  void ReadPiece(const SharedBytes& piece, bool is_last, absl::string_view next, Chunks& chunks) {
    absl::string_view rest = piece.view.substr(std::exchange(taken_of_next_, 0));
    const bool at_record =
        pending_.empty() && framer_.at_top_level() && absl::StartsWith(rest, "{");
    const size_t first =
        at_record ? 0 : (framer_.is_in_array() ? absl::string_view::npos : FindSeam(rest, 0));
    if (first != absl::string_view::npos) {
      FrameAll({piece.owner, rest.substr(0, first)}, chunks);
      FramePart("", /*is_last=*/true, chunks);
      rest.remove_prefix(first);
      if (const size_t end = is_last ? rest.size() : FindLastSeam(rest);
          end != absl::string_view::npos) {
        PassOnRecords({piece.owner, rest.substr(0, end)}, chunks);
        rest.remove_prefix(end);
      }
      if (const size_t seam = FindSeam(next, 0); seam != absl::string_view::npos) {
        Buffer across;
        across.Reserve(rest.size() + seam);
        across.Append(rest);
        across.Append(next.substr(0, seam));
        taken_of_next_ = seam;
        return PassOnRecords(across.Share(), chunks);
      }
    }
    FrameAll({piece.owner, rest}, chunks);
  }

  void PassOnRecords(SharedBytes text, Chunks& chunks) {
    while (!text.view.empty()) {
      const bool is_long = text.view.size() > Chunk::kTargetBytes * 3 / 2;
      PassOn(Layout::kRecords,
             is_long ? FindSeam(text.view, Chunk::kTargetBytes) : absl::string_view::npos, text,
             chunks);
    }
  }

  // False if `text` doesn't start with enough elements to be worth it.
  bool PassOnElements(SharedBytes& text, Chunks& chunks) {
    const absl::string_view whole = text.view;
    for (const size_t end : FindElementEnds(whole, Chunk::kTargetBytes)) {
      const size_t passed = whole.size() - text.view.size();
      const size_t comma = whole.find_first_not_of(" \t\r\n", end);
      if (comma != absl::string_view::npos && whole[comma] == ',' && comma > passed + kKiB)
        PassOn(Layout::kElements, comma + 1 - passed, text, chunks);
    }
    if (text.view.size() == whole.size()) return false;
    framer_.RestartBeforeElement();
    return true;
  }

  // Takes a chunk of `size` from the front of `text`.
  void PassOn(Layout layout, size_t size, SharedBytes& text, Chunks& chunks) {
    const absl::string_view run = text.view.substr(0, size);
    chunks.push_back(
        std::make_unique<TextChunk>(layout, SharedBytes{text.owner, run}, place_, origin_));
    place_.Advance(run);
    text.view.remove_prefix(run.size());
  }

  // Frames in growing parts, and after each looks for elements to pass on.
  void FrameAll(SharedBytes text, Chunks& chunks) {
    constexpr size_t kFirstPart = kKiB;
    for (size_t size = kFirstPart; !text.view.empty();
         size = std::min(2 * size, Chunk::kTargetBytes)) {
      if (framer_.is_before_element() && PassOnElements(text, chunks)) size = kFirstPart;
      const absl::string_view part = text.view.substr(0, size);
      FramePart(part, /*is_last=*/false, chunks);
      size_t taken = part.size();
      // The element that the part ends in can be passed on whole.
      if (framer_.is_in_array() && part.size() < text.view.size() && !pending_.empty() &&
          pending_.size() < part.size()) {
        taken -= pending_.size();
        pending_.Clear();
        framer_.RestartBeforeElement();
      }
      text.view.remove_prefix(taken);
    }
  }

  void FramePart(absl::string_view part, bool is_last, Chunks& chunks) {
    pending_.Append(part);
    Vector<Frame> frames;
    framer_.Scan(pending_.view(), is_last, frames);
    const size_t done = framer_.Discard();
    if (done == 0 && frames.empty()) return;
    const SharedBytes framed = pending_.Share();
    pending_.Append(framed.view.substr(done));
    if (!frames.empty())
      chunks.push_back(
          std::make_unique<TextChunk>(Layout::kFramed, framed, place_, origin_, std::move(frames)));
    place_.Advance(framed.view.substr(0, done));
  }

  Framer framer_;
  Buffer pending_;  // The framer's text.
  Place place_;     // Of the start of `pending_`.
  std::string origin_;
  size_t taken_of_next_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> NewTextDecoder(const Limits& limits) {
  return NewTranscoder(std::make_unique<TextDecoder>(limits));
}

}  // namespace sluice
