#include "mesh/body_transform.h"

#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/output/failure_notes.h"
#include "mesh/refusal.h"

namespace sluice::mesh {

BodyTransform::BodyTransform(Engine& engine, const Cancellation& cancellation, const BodyType& type)
    : limits_(engine.limits()),
      budget_(engine.memory(), 0),
      codec_(type.format == BodyType::Format::kGrpc ? NewGrpcCodec(type, limits_)
                                                    : NewJsonCodec(type)),
      session_(engine, cancellation, [this](const Batch& results) { return Keep(results); }) {
  if (type.is_gzipped) gunzip_.emplace(limits_);
}

absl::Status BodyTransform::Start(v1::Job job) {
  job.set_encoding(codec_->encoding());
  return QuotingNoRecord(session_.Start(std::move(job)));
}

absl::Status BodyTransform::Add(Pieces pieces) {
  RETURN_IF_ERROR(Queue(std::move(pieces), /*is_last=*/false));
  while (session_.has_enough_work()) RETURN_IF_ERROR(session_.Advance());
  return absl::OkStatus();
}

absl::StatusOr<BodyTransform::Result> BodyTransform::Finish(Pieces last) {
  RETURN_IF_ERROR(Queue(std::move(last), /*is_last=*/true));
  if (!has_content_) return Result();
  ASSIGN_OR_RETURN(v1::Report report, session_.Flush());
  RETURN_IF_ERROR(codec_->Complete(report, new_body_));
  return Result{std::move(new_body_), std::move(report)};
}

absl::Status BodyTransform::Queue(Pieces pieces, bool is_last) {
  const Budget::Scope scope(budget_);
  return session_.Earliest(CatchOutOfMemory([&]() -> absl::Status {
    if (gunzip_) {
      ASSIGN_OR_RETURN(pieces, Unpack(pieces, is_last));
    }
    has_content_ = has_content_ || !pieces.empty();
    if (!has_content_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Batch batch, codec_->Read(std::move(pieces), is_last));
    return session_.Add(batch);
  }));
}

absl::StatusOr<Pieces> BodyTransform::Unpack(const Pieces& pieces, bool is_last) {
  Buffer plain;
  for (const SharedBytes& piece : pieces)
    RETURN_IF_ERROR(gunzip_->Add(piece.view, /*is_last=*/false, plain));
  RETURN_IF_ERROR(gunzip_->Add("", is_last, plain));
  return plain.empty() ? Pieces() : Pieces{plain.Share()};
}

absl::Status BodyTransform::Keep(const Batch& results) {
  // The pipeline may have been reloaded since the route looked at it.
  if (!results.name.empty()) return NowhereToGo(results.name);
  constexpr size_t kPieceOverhead = 128;
  std::string piece = codec_->Write(results);
  new_body_charge_.Set(new_body_charge_.bytes() + piece.capacity() + kPieceOverhead);
  new_body_.push_back(SharedBytes::Of(std::move(piece)));
  if (new_body_charge_.bytes() <= limits_.call_memory) return budget_.Check();
  return Oversized(absl::StrCat("the transformed body is larger than --call-memory (",
                                FormatSize(limits_.call_memory), ")"));
}

}  // namespace sluice::mesh
