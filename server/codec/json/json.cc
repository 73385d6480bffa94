#include "codec/json/json.h"

#include <algorithm>
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "codec/json/text_chunk.h"
#include "codec/list_decoder.h"
#include "record/expand.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

void DecodeDocument(absl::string_view document, const FieldSet& reads, const CodecTools& tools,
                    Decoded& out) {
  ParseRecord(absl::StripPrefix(document, kByteOrderMark), reads, tools, out);
}

}  // namespace

absl::Status EncodeLine(Value record, const CodecTools& tools, Buffer& content) {
  const SourceBytes source = record.source();
  if (source.format == nullptr) {
    record.AppendJson(content);
  } else if (!source.format->TryAppendJson(source.bytes, content)) {
    const Arena::Scope scope(tools.arena);
    ExpandAll(record, tools.parser, tools.arena).AppendJson(content);
  }
  content.Append('\n');
  return absl::OkStatus();
}

std::unique_ptr<Decoder> NewDocumentDecoder(const Limits& /*limits*/) {
  return NewListDecoder(DecodeDocument);
}

absl::Status EncodeDocument(Value record, const CodecTools& tools, Buffer& content) {
  const Arena::Scope scope(tools.arena);
  content.Append(kElementTag);
  content.AppendPart(record.Json(tools.arena));
  return absl::OkStatus();
}

}  // namespace sluice
