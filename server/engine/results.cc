#include "engine/results.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

// A batch is sent once it has the first size. It passes the second only if it is one piece.
constexpr size_t kEnoughBytes = 704 * kKiB;
constexpr size_t kMostBytes = 960 * kKiB;
// A smaller piece is copied, so that it doesn't hold on to a buffer of full size.
constexpr size_t kSmallPiece = 64 * kKiB;

std::vector<OutputFormat> FormatsOf(const Plan& plan, const JobTypes& types,
                                    v1::Encoding encoding) {
  std::vector<OutputFormat> formats(plan.outputs.size(), {&CodecOf(encoding)});
  for (size_t i = 0; i < formats.size() && encoding == v1::ENCODING_MESSAGES; ++i) {
    formats[i].type = types.OfOutput(plan.outputs[i]);
    if (formats[i].type == nullptr) formats[i].codec = &CodecOf(v1::ENCODING_DOCUMENTS);
  }
  return formats;
}

}  // namespace

Results::Results(const Plan& plan, const JobTypes& types, v1::Encoding encoding, OutputId rejects,
                 Sender send)
    : plan_(plan),
      formats_(FormatsOf(plan, types, encoding)),
      send_(std::move(send)),
      writer_({formats_, types.input() != nullptr || !types.tables().empty(), rejects},
              [this](EncodedPiece& piece) { return Take(piece); }),
      channels_(plan.outputs.size()) {}

absl::Status Results::Append(EncodedPiece& piece) {
  RETURN_IF_ERROR(writer_.CloseAll());
  return Take(piece);
}

absl::Status Results::Take(EncodedPiece& piece) {
  const auto output = static_cast<size_t>(piece.output);
  Channel& channel = channels_[output];
  const size_t size = piece.content.size();
  if (channel.bytes + size > kMostBytes) RETURN_IF_ERROR(Send(output));
  if (size >= kSmallPiece || (channel.content.empty() && piece.content.capacity() < kSmallPiece)) {
    channel.content.push_back(std::move(piece.content));
  } else {
    if (channel.content.empty() || channel.content.back().size() >= kSmallPiece)
      channel.content.emplace_back();
    channel.content.back().Append(piece.content.view());
  }
  channel.bytes += size;
  channel.unsent += piece.records;
  channel.records += piece.records;
  rejected_input_ += piece.rejected_input;
  rejected_output_ += piece.rejected_output;
  lost_.Add(piece.lost);
  return channel.bytes < kEnoughBytes ? absl::OkStatus() : Send(output);
}

absl::Status Results::SendAll() {
  RETURN_IF_ERROR(writer_.CloseAll());
  writer_.Shrink();
  for (size_t output = 0; output < channels_.size(); ++output) RETURN_IF_ERROR(Send(output));
  return absl::OkStatus();
}

absl::Status Results::Send(size_t output) {
  Channel& channel = channels_[output];
  if (channel.unsent == 0) return absl::OkStatus();
  Batch batch{.name = plan_.outputs[output], .encoding = formats_[output].codec->encoding};
  for (Buffer& buffer : channel.content) batch.content.push_back(buffer.GiveAway());
  channel.content.clear();
  channel.bytes = 0;
  return send_(std::move(batch), std::exchange(channel.unsent, 0));
}

absl::Status Results::WarnOfLostFields(v1::Report& report) {
  RETURN_IF_ERROR(writer_.CloseAll());
  if (lost_.count == 0) return absl::OkStatus();
  constexpr absl::string_view kRest =
      " that the descriptors don't know could not be written, since only a message of the same "
      "type can hold such fields; use newer descriptors, or drop them with `keep`";
  v1::Warning& warning = *report.add_warnings();
  warning.set_message(absl::StrCat(Counted(lost_.count, "field"), kRest));
  warning.set_summary(absl::StrCat("fields", kRest));
  warning.set_step("output");
  warning.set_count(lost_.count);
  warning.set_position(lost_.position);
  return absl::OkStatus();
}

void Results::FillIn(v1::Report& report) const {
  report.set_records_out(channels_.front().records);
  if (plan_.rejects != OutputId::kNone)
    report.set_rejected(channels_[static_cast<size_t>(plan_.rejects)].records);
  report.set_rejected_input(rejected_input_);
  report.set_rejected_output(rejected_output_);
  for (size_t i = 1; i < channels_.size(); ++i) {
    v1::OutputReport& output = *report.add_outputs();
    output.set_name(plan_.outputs[i]);
    output.set_records(channels_[i].records);
  }
}

}  // namespace sluice
