// How a Session reads the files that batches name.

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "engine/session/data_set.h"

namespace sluice {

absl::Status Session::AddFile(const Batch& batch) {
  if (shard_) return Failure(ProblemKind::kInput, "a shard takes `documents`, and no `file`");
  if (batch.continues || is_in_text_) {
    return Failure(ProblemKind::kOrder,
                   "a `file` is whole, so neither its batch nor the one before it `continues`");
  }
  if (!v1::FileFormat_IsValid(batch.format))
    return Failure(ProblemKind::kInput, "a `file` has a `format` that this server doesn't know");
  ASSIGN_OR_RETURN(auto file, engine_.folders().OpenInput(batch.file.value_or("")));
  RETURN_IF_ERROR(files_.CheckNotReplaced(*file, batch.name));
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that can't be moved.
  std::unique_ptr<Reading> reading(new Reading{std::move(file), {batch, engine_.limits()}});
  if (batch.name.empty()) {
    reading_ = std::move(reading);
    // The data set opens now, as it would with any other batch.
    DefaultToEncodingOf(batch);
    return Run([this] { return OpenDataSet(); });
  }
  while (reading->offset < reading->file->size()) RETURN_IF_ERROR(ReadPiece(*reading, kMiB));
  return ReadPiece(*reading, 0);
}

// With nothing left, it ends the file.
absl::Status Session::ReadPiece(Reading& reading, size_t most) {
  const size_t size = std::min<uint64_t>(most, reading.file->size() - reading.offset);
  ASSIGN_OR_RETURN(const SharedBytes piece, reading.file->Read(reading.offset, size));
  reading.offset += size;
  return reading.packer.Add(piece, [this](const Batch& batch) {
    // One piece may unpack to a great many batches.
    RETURN_IF_ERROR(cancellation_.Check());
    while (data_set_ != nullptr && data_set_->execution->has_enough_work())
      RETURN_IF_ERROR(RunMorsel());
    return AddContent(batch);
  });
}

absl::Status Session::ReadOn() {
  Reading& reading = *reading_;
  const auto left = [&] { return reading.file->size() - reading.offset; };
  const size_t window = engine_.limits().file_window;
  // The first records settle a few things about the results, so the lanes take over after those. A
  // small file is left to this thread, so that the lanes can go straight on with the next.
  const bool has_windows = reading.packer.is_plain_text() && reading.offset > 0 &&
                           reading.file->size() > 4 * window && data_set_->has_begun;
  if (!has_windows) {
    const bool is_at_end = left() == 0;
    RETURN_IF_ERROR(ReadPiece(reading, window));
    if (is_at_end) reading_ = nullptr;
    return absl::OkStatus();
  }
  Execution& execution = *data_set_->execution;
  while (left() > 0 && !execution.has_enough_work()) {
    const size_t size = std::min<uint64_t>(left(), window);
    execution.Add({*reading.file, reading.packer, *data_set_->decoder, reading.offset, size},
                  source_);
    reading.offset += size;
  }
  if (execution.has_work()) return RunMorsel();
  RETURN_IF_ERROR(ReadPiece(reading, 0));
  reading_ = nullptr;
  return absl::OkStatus();
}

absl::Status Session::AdmitNextMessage() {
  if (files_.is_committed()) {
    return Failure(ProblemKind::kOrder,
                   "a call with `files` has just one flush or checkpoint, and nothing after that");
  }
  while (reading_ != nullptr) RETURN_IF_ERROR(Advance());
  return absl::OkStatus();
}

}  // namespace sluice
