#include "codec/codec.h"

#include <algorithm>
#include <array>

#include "codec/json/json.h"
#include "codec/typed/typed.h"

namespace sluice {
namespace {

constexpr auto kCodecs = std::to_array<Codec>({
    {v1::ENCODING_JSON, v1::Batch::kJsonFieldNumber, NewTextDecoder, EncodeLine},
    {v1::ENCODING_DOCUMENTS, v1::Batch::kDocumentsFieldNumber, NewDocumentDecoder, EncodeDocument},
    {v1::ENCODING_RECORDS, v1::Batch::kRecordsFieldNumber, NewRecordDecoder, EncodeRecord},
    {v1::ENCODING_STRUCTS, v1::Batch::kStructsFieldNumber, NewStructDecoder, EncodeStruct},
});

class MixedDecoder final : public Decoder {
 public:
  explicit MixedDecoder(const Limits& limits) : limits_(limits) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    const Codec& codec = CodecOf(batch.encoding);
    std::unique_ptr<Decoder>& decoder = decoders_[&codec - kCodecs.data()];
    if (decoder == nullptr) decoder = codec.new_decoder(limits_);
    if (decoder.get() != current_) End(chunks);
    current_ = decoder.get();
    return current_->Read(batch, chunks);
  }

  void End(Chunks& chunks) override {
    if (current_ != nullptr) current_->End(chunks);
  }

 private:
  const Limits& limits_;
  std::array<std::unique_ptr<Decoder>, kCodecs.size()> decoders_;
  Decoder* current_ = nullptr;
};

}  // namespace

const Codec& CodecOf(v1::Encoding encoding) {
  const auto* found = std::ranges::find(kCodecs, encoding, &Codec::encoding);
  return found == kCodecs.end() ? kCodecs.front() : *found;
}

const Codec* FindCodecOfField(int number) {
  const auto* found = std::ranges::find(kCodecs, number, &Codec::field_number);
  return found == kCodecs.end() ? nullptr : found;
}

std::unique_ptr<Decoder> NewDecoder(const Limits& limits) { return std::make_unique<MixedDecoder>(limits); }

}  // namespace sluice
