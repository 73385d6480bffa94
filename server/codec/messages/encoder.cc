#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "codec/list_decoder.h"
#include "codec/messages/messages.h"
#include "codec/messages/writer.h"
#include "record/expand.h"

namespace sluice {
namespace {

// "`a.b[0]` is NaN", for the first such part.
std::string DescribeUnreadable(Value value) {
  std::string path;
  while (!value.is_unreadable()) {
    size_t i = 0;
    const auto part = [&] { return value.is_array() ? value.items()[i] : value.fields()[i].value; };
    while (!part().has_unreadable()) ++i;
    path += value.is_array() ? absl::StrCat("[", i, "]")
                             : absl::StrCat(".", value.fields()[i].name.text());
    value = part();
  }
  return absl::StrCat(Code(absl::StripPrefix(path, ".")), " is ",
                      value.source().format->WhyUnreadable(value));
}

}  // namespace

absl::Status EncodeMessage(Value record, const CodecTools& tools, Buffer& content) {
  if (tools.type == nullptr) return absl::InvalidArgumentError("nothing names a message type");
  if (const SourceBytes source = record.source();
      source.format == tools.type && !source.bytes.empty()) {
    content.Append(kElementTag);
    content.AppendPart(source.bytes);
    return absl::OkStatus();
  }
  MessageWriter writer(tools, content);
  absl::Status status = writer.Record(*tools.type, record);
  if (status.ok() && tools.lost_fields != nullptr) *tools.lost_fields += writer.lost_fields();
  return status;
}

absl::StatusOr<Value> ForOtherEncoding(Value record, const CodecTools& tools) {
  if (record.has_foreign()) record = ExpandAll(record, tools.parser, tools.arena);
  if (!record.has_unreadable()) return record;
  return absl::InvalidArgumentError(
      absl::StrCat(DescribeUnreadable(record), ", which only a message can hold"));
}

}  // namespace sluice
