// Checks the codecs of `records` and `structs` against protobuf's own parser.
#pragma once

#include <optional>
#include <string>

#include "codec/codec.h"
#include "codec/list_decoder.h"
#include "codec/typed/dialects.h"
#include "codec/typed/messages.h"
#include "codec/wire.h"

#include "tests/record/values.h"

namespace sluice {

// The record that protobuf finds in `bytes`, which are a v1::Record or a google.protobuf.Value.
template <typename Message>
std::optional<std::string> JsonByProtobuf(absl::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return std::nullopt;
  Arena arena;
  const absl::StatusOr<Value> record = FromProto(message, arena);
  return record.ok() && record->is_object() ? std::optional(record->ToJson()) : std::nullopt;
}

// Decodes one record and encodes it again. Returns how that differs from protobuf, or nothing.
inline std::string DifferenceFromProtobuf(v1::Encoding encoding, absl::string_view element,
                                          const FieldSet& reads) {
  const auto by_protobuf = encoding == v1::ENCODING_RECORDS
                               ? JsonByProtobuf<v1::Record>
                               : JsonByProtobuf<google::protobuf::Value>;
  const Limits limits;
  JsonParser parser(limits.max_depth);
  Arena arena;
  const CodecTools tools{limits, parser, arena};
  Buffer list;
  list.Append(static_cast<char>(kElementTag));
  list.AppendPart(element);
  Chunks chunks;
  if (!NewDecoder(limits)->Read({.encoding = encoding, .content = {list.Share()}}, chunks).ok())
    return "the list was refused";
  Decoded decoded;
  chunks.at(0)->Decode(reads, tools, decoded);
  const Value record = decoded.records.at(0);

  const std::optional<std::string> expected = by_protobuf(element);
  if (!expected) return record.failed() ? "" : "only protobuf refuses " + record.ToJson();
  if (record.failed()) return "only protobuf takes " + *expected;
  if (record.ToJson() != *expected) return "read " + record.ToJson() + " for " + *expected;
  if (Seen(record, reads) != Seen(parser.ParsePlainly(*expected, arena), reads))
    return "a step would see " + Seen(record, reads) + " for " + *expected;

  Buffer encoded;
  // Protobuf parses a little deeper than the encoder writes.
  if (!CodecOf(encoding).encode(record, tools, encoded).ok())
    return record.depth() > kMaxTypedDepth ? "" : "can't write " + *expected;
  absl::string_view rest = encoded.view();
  absl::string_view written;
  if (!TakeTagged(rest, kElementTag, written) || !rest.empty()) return "wrote no list";
  const std::string again = by_protobuf(written).value_or("no message");
  return again == *expected ? "" : "wrote " + again + " for " + *expected;
}

}  // namespace sluice
