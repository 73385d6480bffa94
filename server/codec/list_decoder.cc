#include "codec/list_decoder.h"

#include <utility>

#include "base/problem.h"

namespace sluice {
namespace {

// Takes the next field. `element` is left alone unless it is one.
bool TakeField(absl::string_view& rest, absl::string_view& element) {
  absl::string_view after_tag = rest;
  if (uint64_t tag = 0; !TakeVarint(after_tag, tag) || tag != kElementTag) return SkipField(rest);
  rest = after_tag;
  return TakeBytes(rest, element);
}

class ListChunk final : public Chunk {
 public:
  ListChunk(SharedBytes fields, ElementDecoder decode)
      : fields_(std::move(fields)), decode_(decode) {}

  size_t bytes() const override { return fields_.view.size(); }

  void Decode(const FieldSet& reads, const CodecTools& tools, Decoded& out) const override {
    for (absl::string_view rest = fields_.view; !rest.empty() && !out.has_ended();) {
      absl::string_view element;
      TakeField(rest, element);
      if (element.data() != nullptr) decode_(element, reads, tools, out);
    }
  }

 private:
  SharedBytes fields_;
  ElementDecoder decode_;
};

class ListDecoder final : public Decoder {
 public:
  explicit ListDecoder(ElementDecoder decode) : decode_(decode) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    if (batch.continues)
      return Failure(ProblemKind::kInput, "a batch has `continues` set, which is only for `json`");
    const SharedBytes list = batch.WholeContent();
    for (absl::string_view rest = list.view; !rest.empty();) {
      const absl::string_view start = rest;
      for (absl::string_view element;
           !rest.empty() && start.size() - rest.size() < Chunk::kTargetBytes;) {
        if (!TakeField(rest, element))
          return Failure(ProblemKind::kInput, "a batch's list of records is not a valid message");
      }
      chunks.push_back(std::make_unique<ListChunk>(
          SharedBytes{list.owner, start.substr(0, start.size() - rest.size())}, decode_));
    }
    return absl::OkStatus();
  }

 private:
  ElementDecoder decode_;
};

}  // namespace

size_t CountElements(absl::string_view list) {
  size_t count = 0;
  for (absl::string_view element; !list.empty() && TakeField(list, element); element = {})
    count += element.data() == nullptr ? 0 : 1;
  return count;
}

std::unique_ptr<Decoder> NewListDecoder(ElementDecoder decode) {
  return std::make_unique<ListDecoder>(decode);
}

}  // namespace sluice
