#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/list_decoder.h"
#include "codec/messages/messages.h"
#include "codec/messages/reader.h"
#include "codec/messages/scalars.h"
#include "codec/messages/walker.h"

namespace sluice {
namespace {

// What the bytes of a malformed message may be instead.
absl::string_view Hint(absl::string_view bytes) {
  constexpr size_t kFrameHeader = 5;
  if (bytes.size() >= kFrameHeader && static_cast<uint8_t>(bytes[0]) <= 1) {
    if (__builtin_bswap32(LoadAt<uint32_t>(bytes.data() + 1)) == bytes.size() - kFrameHeader)
      return "; it starts like a gRPC frame, so leave out its first 5 bytes";
    if (bytes[0] == 0) {
      return "; it starts like Schema Registry framing, so leave out the magic byte, the schema id "
             "and the message indexes";
    }
  }
  bytes = absl::StripAsciiWhitespace(bytes);
  if (absl::StartsWith(bytes, "{") || absl::StartsWith(bytes, "["))
    return "; it starts like JSON, which is sent as `json` or `documents`";
  return "";
}

// The decoding of one chunk.
class ChunkReader {
 public:
  ChunkReader(const InputType& input, const FieldSet& reads, const CodecTools& tools, Decoded& out)
      : type_(*input.message),
        reads_(reads),
        tools_(tools),
        out_(out),
        is_partial_(reads.is_closed()),
        walker_(tools.arena, tools.limits.max_depth),
        reader_(tools.arena) {
    fields_.reserve(type_.fields.size());
    for (const FieldType& field : type_.fields) {
      if (!is_partial_ || std::ranges::binary_search(
                              reads.names(), field.name.text(),
                              [](absl::string_view a, absl::string_view b) { return a < b; }))
        fields_.push_back({&field, &reads.Find(field.name.text())});
    }
  }

  void Add(absl::string_view bytes) {
    if (bytes.size() > tools_.limits.max_record)
      return out_.Add(*CheckLimits(bytes.size(), 0, tools_.limits));
    Slots slots(type_, tools_.arena);
    if (!walker_.Deep(type_, bytes, slots)) return AddMalformed(bytes);
    if (walker_.may_lack_required() && AddIfIncomplete(bytes)) return;
    if (!type_.is_plain()) return AddWellKnown(bytes);
    const std::span<Field> fields = reader_.Fields(fields_, slots);
    const SourceBytes source{bytes, &type_};
    const Value record =
        is_partial_ ? Value::Partial({Kind::kObject, source, bytes.size(), walker_.depth()}, fields)
                    : Value::ObjectInRoom(fields, source);
    out_.records.push_back(record.WithUnknownFields(walker_.unknown_fields() > 0));
  }

 private:
  [[gnu::noinline]] void AddWellKnown(absl::string_view bytes) {
    const Value record = reader_.Message(type_, bytes, reads_);
    if (record.is_object()) return out_.records.push_back(record);
    AddBad(bytes, "it is " + record.source().format->WhyUnreadable(record));
  }

  [[gnu::cold]] void AddMalformed(absl::string_view bytes) {
    const Walker::Fault& fault = walker_.fault();
    if (fault.too_deep) return out_.Add(*CheckLimits(0, SIZE_MAX, tools_.limits));
    AddBad(bytes, absl::StrCat("at byte ", fault.at - bytes.data() + 1,
                               fault.path.empty() ? "" : ", in " + Code(fault.path), ", ",
                               fault.cause, Hint(bytes)));
  }

  [[gnu::noinline]] bool AddIfIncomplete(absl::string_view bytes) {
    const std::string path = FindMissingRequired(type_, bytes, tools_.arena);
    if (path.empty()) return false;
    AddBad(bytes, absl::StrCat("it lacks the required field ", Code(path), Hint(bytes)));
    return true;
  }

  void AddBad(absl::string_view bytes, absl::string_view cause) {
    out_.Add({.cause = absl::StrCat("the message is not a valid ", Code(type_.name), ": ", cause),
              .text = Base64(bytes, tools_.arena)});
  }

  const MessageType& type_;
  const FieldSet& reads_;
  const CodecTools& tools_;
  Decoded& out_;
  const bool is_partial_;
  std::vector<FieldRead> fields_;
  Walker walker_;
  MessageReader reader_;
};

class DecoderWithoutType final : public Decoder {
 public:
  absl::Status Read(const Batch& batch, Chunks& /*chunks*/) override {
    return Failure(
        ProblemKind::kInput,
        batch.name.empty()
            ? "the input is `messages`, but nothing names their type; set `types.input`"
            : absl::StrCat(
                  "the table ", Code(batch.name),
                  " is `messages`, but nothing names their type; add it to `types.tables`"));
  }
};

}  // namespace

std::unique_ptr<Decoder> NewMessageDecoder(const Limits& /*limits*/, const InputType& type) {
  if (type.message == nullptr) return std::make_unique<DecoderWithoutType>();
  return NewListDecoder([&type](absl::string_view list, const FieldSet& reads,
                                const CodecTools& tools, Decoded& out) {
    ChunkReader reader(type, reads, tools, out);
    DecodeEach(list, out, [&](absl::string_view element) { reader.Add(element); });
  });
}

bool IsRecordType(const MessageType& type) { return type.kind == Kind::kObject; }

}  // namespace sluice
