#include "mesh/gunzip.h"

#include <string>

#include "base/problem.h"
#include "mesh/refusal.h"

namespace sluice::mesh {

absl::Status Gunzip::Add(absl::string_view piece, bool is_last, Buffer& out) {
  const auto take = [&](const std::string& plain) {
    unpacked_ += plain.size();
    if (unpacked_ > limits_.max_record)
      return Oversized(TooLarge("the unpacked body", limits_).message());
    out.Append(plain);
    return absl::OkStatus();
  };
  absl::Status status;
  if (!piece.empty()) status = stream_->Add(piece, take);
  if (status.ok() && is_last) status = stream_->Add("", take);
  return ProblemOf(status).kind == ProblemKind::kInput
             ? Malformed("the body is not valid gzip, or is cut short")
             : status;
}

}  // namespace sluice::mesh
