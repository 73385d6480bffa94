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

size_t EncodeLines(const RecordColumns& records, Rows rows, Buffer& content) {
  const char* const end = content.data() + content.capacity();
  char* committed = content.data() + content.size();
  const auto fits = [end](Value value, size_t more, const char* out) {
    return !value.has_foreign() &&
           value.json_size() + more + kMinifySlack + 2 <= static_cast<size_t>(end - out);
  };
  const auto write = [&](Row row, char* const begin) -> char* {
    char* out = begin;
    if (records.originals != nullptr) {
      const Value original = records.originals[row];
      if (original.start().format != nullptr || !fits(original, 0, out)) return nullptr;
      // An empty object leaves nothing, so that its first field finds no other before it.
      out = original.json_size() == 2 ? out : original.WriteJson(out) - 1;
    }
    for (const WrittenField& field : records.fields) {
      const Value value = field.values[row];
      if (!field.before[row].is_missing() || !fits(value, field.json_prefix.size(), out))
        return nullptr;
      if (!value.is_missing()) out = value.WriteJson(CopyBytes(field.json_prefix, out));
    }
    if (end - out < 3) return nullptr;
    *begin = '{';
    return CopyBytes("}\n", std::max(out, begin + 1));
  };
  size_t count = 0;
  for (char* next = nullptr;
       count < rows.size() && (next = write(rows[count], committed)) != nullptr; ++count)
    committed = next;
  content.Commit(committed);
  return count;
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
