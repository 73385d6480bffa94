#include "codec/json_records.h"

#include <utility>

#include "base/status_macros.h"
#include "codec/codec.h"
#include "codec/messages/messages.h"

namespace sluice {

absl::StatusOr<std::vector<std::string>> DecodeToJson(const Batch& batch, const Limits& limits,
                                                      InputType type) {
  Chunks chunks;
  const std::unique_ptr<Decoder> decoder = NewDecoder(limits, std::move(type));
  RETURN_IF_ERROR(decoder->Read(batch, chunks));
  JsonParser parser(limits.max_depth);
  std::vector<std::string> records;
  for (const auto& chunk : chunks) {
    Arena arena;
    Decoded decoded;
    chunk->Decode(FieldSet::Whole(), {limits, parser, arena}, decoded);
    if (!decoded.bad.empty()) return absl::DataLossError(decoded.bad.front().Describe(0).message);
    for (const Value record : decoded.records) {
      ASSIGN_OR_RETURN(const Value readable, ForOtherEncoding(record, {limits, parser, arena}));
      records.push_back(readable.ToJson());
    }
  }
  return records;
}

absl::StatusOr<v1::Batch> EncodeFromJson(std::span<const std::string> records,
                                         v1::Encoding encoding, const Limits& limits,
                                         const MessageType* type) {
  JsonParser parser(limits.max_depth);
  Arena arena;
  Buffer content;
  for (const std::string& json : records) {
    const Arena::Scope scope(arena);
    const Value record = parser.Parse(json, arena);
    // Text can hold a bad record, for a test of what becomes of that.
    if (!record.is_object() && encoding != v1::ENCODING_JSON && encoding != v1::ENCODING_DOCUMENTS)
      return absl::InvalidArgumentError("it is no record");
    RETURN_IF_ERROR(CodecOf(encoding).encode(record, {limits, parser, arena, type}, content));
  }
  return Batch{.encoding = encoding, .content = {content.Share()}}.ToProto();
}

}  // namespace sluice
