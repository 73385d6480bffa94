#include "codec/codec.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "codec/csv/csv.h"
#include "codec/json/json.h"
#include "codec/messages/declared_type.h"
#include "codec/messages/messages.h"
#include "codec/typed/typed.h"
#include "record/json/splice.h"
#include "sluice/v1/pipeline.pb.h"

namespace sluice {
namespace {

template <auto New>
std::unique_ptr<Decoder> Untyped(const Limits& limits, const InputType& /*type*/) {
  return New(limits);
}

constexpr auto kCodecs = std::to_array<Codec>({
    {v1::ENCODING_JSON, v1::Batch::kJsonFieldNumber, Untyped<NewTextDecoder>, EncodeLine, true,
     nullptr, SpliceJsonLines},
    {v1::ENCODING_DOCUMENTS, v1::Batch::kDocumentsFieldNumber, Untyped<NewDocumentDecoder>,
     EncodeDocument},
    {v1::ENCODING_RECORDS, v1::Batch::kRecordsFieldNumber, Untyped<NewRecordDecoder>, EncodeRecord},
    {v1::ENCODING_STRUCTS, v1::Batch::kStructsFieldNumber, Untyped<NewStructDecoder>, EncodeStruct},
    {v1::ENCODING_MESSAGES, v1::Batch::kMessagesFieldNumber, NewMessageDecoder, EncodeMessage},
    {v1::ENCODING_CSV, v1::Batch::kCsvFieldNumber, NewCsvDecoder, nullptr, true, "CSV"},
});

class MixedDecoder final : public Decoder {
 public:
  MixedDecoder(const Limits& limits, InputType type) : limits_(limits), type_(std::move(type)) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    Decoder& decoder = DecoderOf(CodecOf(batch.encoding));
    if (&decoder != current_) End(chunks);
    current_ = &decoder;
    const size_t first = chunks.size();
    absl::Status status = current_->Read(batch, chunks);
    Declare(chunks, first);
    return status;
  }

  void End(Chunks& chunks) override {
    const size_t first = chunks.size();
    if (current_ != nullptr) current_->End(chunks);
    Declare(chunks, first);
  }

  std::optional<std::vector<std::string>> fields() const override {
    return current_ == nullptr ? std::nullopt : current_->fields();
  }

  void Warn(Warnings& warnings) const override {
    for (const std::unique_ptr<Decoder>& decoder : decoders_) {
      if (decoder != nullptr) decoder->Warn(warnings);
    }
  }

  void Note(InputProgress& progress) const override {
    for (const std::unique_ptr<Decoder>& decoder : decoders_) {
      if (decoder != nullptr) decoder->Note(progress);
    }
  }

  void Resume(const InputProgress& progress) override {
    for (const Codec& codec : kCodecs) {
      if (codec.is_text) DecoderOf(codec).Resume(progress);
    }
  }

 private:
  void Declare(Chunks& chunks, size_t first) {
    if (type_.message != nullptr && current_ != &DecoderOf(CodecOf(v1::ENCODING_MESSAGES)))
      ReadAsDeclared(*type_.message, chunks, first);
  }

  Decoder& DecoderOf(const Codec& codec) {
    std::unique_ptr<Decoder>& decoder = decoders_[&codec - kCodecs.data()];
    if (decoder == nullptr) decoder = codec.new_decoder(limits_, type_);
    return *decoder;
  }

  const Limits& limits_;
  const InputType type_;
  std::array<std::unique_ptr<Decoder>, kCodecs.size()> decoders_;
  Decoder* current_ = nullptr;
};

}  // namespace

ReadOptions ReadOptions::Of(const v1::Pipeline& pipeline, const std::string& table) {
  return {CsvReading::Of(pipeline.csv(), table)};
}

bool ReadOptions::AreSuggestedBy(const absl::Status& failure) {
  return absl::StrContains(failure.message(), "`csv.tables.");
}

std::vector<std::pair<const void*, std::string>> FaultsInOptions(
    const v1::Pipeline& pipeline, const std::vector<std::string>& tables) {
  auto faults = FindFaults(pipeline.csv(), tables);
  for (auto& [where, fault] : faults) fault.insert(0, "csv: ");
  return faults;
}

const Codec& CodecOf(v1::Encoding encoding) {
  const auto* found = std::ranges::find(kCodecs, encoding, &Codec::encoding);
  return found == kCodecs.end() ? kCodecs.front() : *found;
}

const Codec* FindCodecOfField(int number) {
  const auto* found = std::ranges::find(kCodecs, number, &Codec::field_number);
  return found == kCodecs.end() ? nullptr : found;
}

std::unique_ptr<Decoder> NewDecoder(const Limits& limits, InputType type) {
  return std::make_unique<MixedDecoder>(limits, std::move(type));
}

}  // namespace sluice
