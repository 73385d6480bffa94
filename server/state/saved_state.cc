#include "state/saved_state.h"

#include <zlib.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

constexpr absl::string_view kStateMagic = "SLUICE\x1A\n";
constexpr size_t kWordBytes = sizeof(uint32_t);

uint32_t Checksum(uint32_t so_far, absl::string_view more) {
  if (more.empty()) return so_far;
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(more.data()), more.size());
}

absl::Status BadEnvelope(const auto&... parts) {
  return Failure(ProblemKind::kInput, absl::StrCat("the state ", parts...));
}

}  // namespace

absl::Status StateContent::Append(absl::string_view bytes) {
  size_ += bytes.size();
  Buffer block;
  block.AppendPart(bytes);
  return blocks_.Add(block.view());
}

absl::StatusOr<absl::string_view> StateContent::ReadBlock(size_t number, Arena& arena) const {
  ASSIGN_OR_RETURN(const char* block, blocks_.Read(number, arena));
  return ReadPart(block);
}

StateSender::StateSender(ByteSink send) : send_(std::move(send)) {
  part_.Append(kStateMagic);
  part_.Append(BytesOf(kStateVersion));
  checksum_ = Checksum(0, part_.view());
}

absl::Status StateSender::Add(absl::string_view content) {
  while (!content.empty()) {
    if (part_.size() >= kStateBlockBytes) {
      RETURN_IF_ERROR(send_(part_.view()));
      part_.Clear();
    }
    const absl::string_view block = content.substr(0, kStateBlockBytes);
    AddBlock(block);
    content.remove_prefix(block.size());
  }
  return absl::OkStatus();
}

absl::Status StateSender::Finish() {
  AddBlock("");
  return send_(part_.view());
}

void StateSender::AddBlock(absl::string_view content) {
  const auto size = static_cast<uint32_t>(content.size());
  checksum_ = Checksum(Checksum(checksum_, BytesOf(size)), content);
  for (const absl::string_view piece : {BytesOf(size), content, BytesOf(checksum_)})
    part_.Append(piece);
}

size_t StateReceiver::SizeOfPiece() const {
  if (next_ == Piece::kHeader) return kStateMagic.size() + kWordBytes;
  return kWordBytes + (next_ == Piece::kBlock ? block_size_ : 0);
}

absl::Status StateReceiver::Add(absl::string_view part) {
  while (!part.empty()) {
    if (next_ == Piece::kNone) return BadEnvelope("is corrupt: more follows its end");
    const absl::string_view more = part.substr(0, SizeOfPiece() - pending_.size());
    part.remove_prefix(more.size());
    pending_.Append(more);
    received_ += more.size();
    if (next_ == Piece::kHeader &&
        !absl::StartsWith(kStateMagic, pending_.view().substr(0, kStateMagic.size())))
      return BadEnvelope("is corrupt, or is not one that Sluice saved: it starts wrongly");
    if (pending_.size() < SizeOfPiece()) break;
    RETURN_IF_ERROR(TakePiece(pending_.view()));
    pending_.Clear();
  }
  return absl::OkStatus();
}

// Each piece ends with a word: the version, the block's size, or the checksum.
absl::Status StateReceiver::TakePiece(absl::string_view piece) {
  const auto word = LoadAt<uint32_t>(piece.end() - kWordBytes);
  if (next_ == Piece::kBlock) piece.remove_suffix(kWordBytes);
  checksum_ = Checksum(checksum_, piece);
  if (next_ == Piece::kHeader) {
    next_ = Piece::kBlockSize;
    content_.set_version(word);
    if (word >= 1 && word <= kStateVersion) return absl::OkStatus();
    return BadEnvelope("has the format version ", word,
                       ", but this server reads only versions 1 to ", kStateVersion,
                       "; a later release saved it, or it is corrupt");
  }
  if (next_ == Piece::kBlockSize) {
    next_ = Piece::kBlock;
    block_size_ = word;
    if (word <= kStateBlockBytes) return absl::OkStatus();
    return BadEnvelope("is corrupt: the block after byte ", received_, " is too large");
  }
  if (word != checksum_)
    return BadEnvelope("is corrupt: the checksum of its first ", received_, " bytes is wrong");
  next_ = piece.empty() ? Piece::kNone : Piece::kBlockSize;
  return piece.empty() ? content_.Seal() : content_.Append(piece);
}

absl::StatusOr<const StateContent*> StateReceiver::Finish() {
  if (next_ == Piece::kNone) return &content_;
  return BadEnvelope("is cut short: it ends after ", Counted(received_, "byte"));
}

}  // namespace sluice
