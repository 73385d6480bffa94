#include "codec/list_decoder.h"

#include <utility>

#include "base/problem.h"

namespace sluice {
namespace {

class ListChunk final : public Chunk {
 public:
  ListChunk(SharedBytes fields, ChunkDecoder decode)
      : fields_(std::move(fields)), decode_(std::move(decode)) {}

  size_t bytes() const override { return fields_.view.size(); }

  void Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const override {
    decode_(fields_.view, reads, tools, out);
  }

 private:
  SharedBytes fields_;
  ChunkDecoder decode_;
};

class ListDecoder final : public Decoder {
 public:
  explicit ListDecoder(ChunkDecoder decode) : decode_(std::move(decode)) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    if (batch.continues)
      return Failure(ProblemKind::kInput,
                     "a batch has `continues` set, which is only for `json` and `csv`");
    const SharedBytes list = batch.WholeContent();
    for (absl::string_view rest = list.view; !rest.empty();) {
      const absl::string_view start = rest;
      for (absl::string_view element;
           !rest.empty() && start.size() - rest.size() < Chunk::kTargetBytes;) {
        if (!TakeListField(rest, element))
          return Failure(ProblemKind::kInput, "a batch's list of records is not a valid message");
      }
      chunks.push_back(std::make_unique<ListChunk>(
          SharedBytes{list.owner, start.substr(0, start.size() - rest.size())}, decode_));
    }
    return absl::OkStatus();
  }

 private:
  ChunkDecoder decode_;
};

}  // namespace

size_t CountElements(absl::string_view list) {
  size_t count = 0;
  for (absl::string_view element; !list.empty() && TakeListField(list, element); element = {})
    count += element.data() == nullptr ? 0 : 1;
  return count;
}

std::unique_ptr<Decoder> NewListDecoder(ElementDecoder decode) {
  return NewListDecoder([decode](absl::string_view list, const FieldSet& reads,
                                 const CodecTools& tools, Decoded& out) {
    DecodeEach(list, out, [&](absl::string_view element) { decode(element, reads, tools, out); });
  });
}

std::unique_ptr<Decoder> NewListDecoder(ChunkDecoder decode) {
  return std::make_unique<ListDecoder>(std::move(decode));
}

}  // namespace sluice
