#include "files/packer.h"

#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/list_decoder.h"
#include "files/formats.h"

namespace sluice {

Packer::Packer(const Batch& whole, const Limits& limits)
    : limits_(limits),
      format_(FormatOfInput(whole.file.value_or(""), whole.format)),
      header_{.name = whole.name,
              .encoding = EncodingOf(format_),
              .origin = whole.origin.empty() ? Printable(whole.file.value_or("")) : whole.origin,
              .source = whole.source},
      unpacking_(CompressionStream::Unpacking(whole.file.value_or(""))) {}

absl::Status Packer::Add(const SharedBytes& piece, Taker take) {
  if (unpacking_ == nullptr) return AddUnpacked(piece, take);
  RETURN_IF_ERROR(unpacking_->Add(piece.view, [&](std::string unpacked) {
    return AddUnpacked(SharedBytes::Of(std::move(unpacked)), take);
  }));
  return piece.view.empty() ? AddUnpacked({}, take) : absl::OkStatus();
}

Batch Packer::TextOf(const SharedBytes& piece) const {
  Batch batch = header_;
  batch.continues = !piece.view.empty();
  if (batch.continues) batch.content = {piece};
  return batch;
}

absl::Status Packer::AddUnpacked(const SharedBytes& piece, Taker take) {
  if (is_text()) return take(TextOf(piece));
  Buffer list;
  RETURN_IF_ERROR(format_ == v1::FILE_FORMAT_MESSAGE ? AddToOneMessage(piece.view, list)
                                                     : AddDelimited(piece.view, list));
  Batch batch = header_;
  batch.content = {list.Share()};
  return take(std::move(batch));
}

absl::Status Packer::AddToOneMessage(absl::string_view piece, Buffer& list) {
  if (pending_.size() + piece.size() > limits_.max_record)
    return TooLarge("the message in " + header_.origin, limits_);
  pending_.Append(piece);
  if (!piece.empty()) return absl::OkStatus();
  list.Append(kElementTag);
  list.AppendPart(std::exchange(pending_, {}).view());
  return absl::OkStatus();
}

// A wrong length hides where all later messages start, so it fails the call.
absl::Status Packer::AddDelimited(absl::string_view piece, Buffer& list) {
  const auto broken = [this](absl::string_view how) {
    return Failure(ProblemKind::kInput,
                   absl::StrCat(PlaceOfPending(), " ", how,
                                "; if the file is one message without a length, use "
                                "`--input-format message`, or that format in the batch"));
  };
  if (piece.empty()) return pending_.empty() ? absl::OkStatus() : broken("is cut short");
  pending_.Append(piece);
  absl::string_view rest = pending_.view();
  absl::string_view message;
  for (absl::string_view next = rest; TakeBytes(next, message); rest = next) {
    list.Append(kElementTag);
    list.AppendPart(message);
    ++count_;
  }
  if (const size_t taken = pending_.size() - rest.size(); taken > 0) {
    offset_ += taken;
    std::memmove(pending_.data(), rest.data(), rest.size());
    pending_.Truncate(rest.size());
  }
  rest = pending_.view();
  uint64_t size = 0;
  if (!TakeVarint(rest, size))
    return rest.size() < kMaxVarintBytes ? absl::OkStatus() : broken("has no valid length");
  return size > limits_.max_record ? TooLarge(PlaceOfPending(), limits_) : absl::OkStatus();
}

std::string Packer::PlaceOfPending() const {
  return absl::StrCat("message ", count_ + 1, " of ", header_.origin, ", at byte ", offset_, ",");
}

}  // namespace sluice
