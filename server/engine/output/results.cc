#include "engine/output/results.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/plan/output_formats.h"
#include "engine/plan/type_check.h"

namespace sluice {
namespace {

// A batch is sent once it has the first size. It passes the second only if it is one piece.
constexpr size_t kEnoughBytes = 704 * kKiB;
constexpr size_t kMostBytes = 960 * kKiB;
// A smaller piece is copied, so that it doesn't hold on to a buffer of full size.
constexpr size_t kSmallPiece = 64 * kKiB;

// `rest` follows the `noun`, in the singular and the plural alike.
void WarnOf(const Incidents& incidents, absl::string_view noun, absl::string_view rest,
            v1::Report& report) {
  if (incidents.count == 0) return;
  v1::Warning& warning = *report.add_warnings();
  warning.set_message(absl::StrCat(Counted(incidents.count, noun), rest));
  warning.set_summary(absl::StrCat(noun, "s", rest));
  warning.set_step("output");
  warning.set_count(incidents.count);
  warning.set_position(std::max<int64_t>(incidents.position, 0));
}

}  // namespace

Results::Results(const BoundJob& job, const Settings& settings, const Resources& resources,
                 Sender send)
    : plan_(job.plan()),
      input_has_one_header_(InputHasOneHeader(settings.request)),
      channels_(plan_.outputs.size()),
      formats_(Open(job.types(), settings, resources)),
      send_(std::move(send)),
      writer_({formats_, job.types().input() != nullptr || !job.types().tables().empty(),
               settings.rejects},
              [this](EncodedPiece& piece) { return Take(piece); }) {}

std::vector<OutputFormat> Results::Open(const JobTypes& types, const Settings& settings,
                                        const Resources& resources) {
  std::vector<OutputFormat> formats;
  for (const std::string& name : plan_.outputs) {
    const size_t output = formats.size();
    Channel& channel = channels_[output];
    const std::optional<v1::Encoding> of_file = settings.files.EncodingOf(name);
    channel.has_file = of_file.has_value();
    v1::Encoding encoding =
        EncodingOfOutput(settings.request, name, of_file.value_or(settings.encoding));
    const MessageType* type = encoding == v1::ENCODING_MESSAGES ? types.OfOutput(name) : nullptr;
    if (encoding == v1::ENCODING_MESSAGES && type == nullptr) encoding = v1::ENCODING_DOCUMENTS;
    const Codec& codec = CodecOf(encoding);
    if (codec.encode == nullptr && channel.assembler == nullptr) {
      // Only a shard needs to know how many records a batch has.
      channel.assembler = NewAssembler(
          settings.request, plan_, name, resources,
          [this, output](Buffer& content) { return Queue(output, content, /*records=*/0); });
    }
    formats.push_back({&codec, type, channel.assembler.get()});
  }
  return formats;
}

void Results::BeginInput(const Decoder& decoder) {
  if (!input_has_one_header_) return;
  if (auto fields = KnownColumns(plan_, decoder.fields()))
    channels_.front().assembler->SetColumns(*std::move(fields));
}

void Results::Reopen(const JobTypes& types, const Settings& settings, const Resources& resources) {
  // Writers point into the list.
  std::ranges::copy(Open(types, settings, resources), formats_.begin());
}

absl::Status Results::Append(EncodedPiece& piece) {
  RETURN_IF_ERROR(writer_.CloseAll());
  return Take(piece);
}

absl::Status Results::Take(EncodedPiece& piece) {
  const auto output = static_cast<size_t>(piece.output);
  channels_[output].records += piece.records;
  rejected_input_ += piece.rejected_input;
  rejected_output_ += piece.rejected_output;
  lost_.Add(piece.lost);
  altered_.Add(piece.altered);
  return piece.encoder != nullptr ? channels_[output].assembler->Add(*piece.encoder, piece.content)
                                  : Queue(output, piece.content, piece.records);
}

absl::Status Results::Queue(size_t output, Buffer& content, uint64_t records) {
  Channel& channel = channels_[output];
  const size_t size = content.size();
  if (channel.bytes + size > kMostBytes) RETURN_IF_ERROR(Send(output));
  if (size >= kSmallPiece || (channel.content.empty() && content.capacity() < kSmallPiece)) {
    channel.content.push_back(std::move(content));
  } else {
    if (channel.content.empty() || channel.content.back().size() >= kSmallPiece)
      channel.content.emplace_back();
    channel.content.back().Append(content.view());
  }
  channel.bytes += size;
  channel.unsent += records;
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
  if (channel.bytes == 0) return absl::OkStatus();
  Batch batch{.name = plan_.outputs[output], .encoding = formats_[output].codec->encoding};
  for (Buffer& buffer : channel.content) batch.content.push_back(buffer.GiveAway());
  channel.content.clear();
  channel.bytes = 0;
  return send_(std::move(batch), std::exchange(channel.unsent, 0));
}

absl::Status Results::AddWarnings(v1::Report& report) {
  RETURN_IF_ERROR(writer_.CloseAll());
  WarnOf(lost_, "field",
         " that the descriptors don't know could not be written, since only a message of the same "
         "type can hold such fields; use newer descriptors, or drop them with `keep`",
         report);
  Incidents altered = altered_;
  for (const Channel& channel : channels_) {
    if (channel.assembler != nullptr) altered.Add({channel.assembler->altered()});
  }
  WarnOf(altered, "cell", kWhyAltered, report);
  return absl::OkStatus();
}

absl::Status Results::EndFiles() {
  for (const Channel& channel : channels_) {
    if (channel.assembler == nullptr) continue;
    altered_.Add({channel.assembler->altered()});
    RETURN_IF_ERROR(channel.assembler->Finish());
  }
  return SendAll();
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

absl::Status Results::Save(StateWriter& state) {
  state.WriteNumber(rejected_input_);
  state.WriteNumber(rejected_output_);
  for (const Incidents& incidents : {lost_, altered_}) {
    state.WriteNumber(incidents.count);
    state.WritePosition(incidents.position);
  }
  for (size_t output = 0; output < channels_.size(); ++output) {
    const Channel& channel = channels_[output];
    state.BeginItem();
    state.WriteBytes(plan_.outputs[output]);
    state.WriteNumber(channel.records);
    state.WriteFlag(channel.assembler != nullptr);
    if (channel.assembler != nullptr) RETURN_IF_ERROR(channel.assembler->Save(state));
  }
  state.EndList();
  return state.status();
}

absl::Status Results::Restore(StateReader& state) {
  rejected_input_ += state.ReadNumber();
  rejected_output_ += state.ReadNumber();
  for (Incidents* incidents : {&lost_, &altered_})
    incidents->Add({state.ReadNumber(), state.ReadPosition()});
  while (state.NextItem()) {
    const size_t output =
        std::ranges::find(plan_.outputs, state.ReadText()) - plan_.outputs.begin();
    Channel gone;
    Channel& channel = output < channels_.size() ? channels_[output] : gone;
    channel.records += state.ReadNumber();
    if (state.ReadFlag())
      RETURN_IF_ERROR(RestoreAssembler(state, channel.assembler.get(), channel.has_file));
  }
  return state.status();
}

}  // namespace sluice
