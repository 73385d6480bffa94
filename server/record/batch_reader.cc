#include "record/batch_reader.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "record/typed.h"

namespace sluice {
namespace {

size_t SizeOf(const std::string& document) { return document.size(); }
size_t SizeOf(const google::protobuf::Message& message) { return message.ByteSizeLong(); }

absl::Status Visit(const std::string& document, const Chunk::Tools& tools, RecordVisitor& visitor) {
  BadRecord bad;
  size_t offset = 0;
  const Value record = ParseRecord(absl::StripPrefix(document, kByteOrderMark), tools, bad, offset);
  return record.failed() ? visitor.OnBadRecord(bad) : visitor.OnRecord(record);
}

template <typename Message>
absl::Status Visit(const Message& message, const Chunk::Tools& tools, RecordVisitor& visitor) {
  const absl::StatusOr<Value> record = FromProto(message, tools.arena);
  if (!record.ok()) {
    return visitor.OnBadRecord(
        {.cause = std::string(record.status().message()), .text = message.ShortDebugString()});
  }
  if (const auto refusal = CheckLimits(record->json_size(), record->depth(), tools.limits)) {
    return visitor.OnBadRecord(*refusal);
  }
  if (record->is_object()) return visitor.OnRecord(*record);
  return visitor.OnBadRecord(
      {.cause = absl::StrCat("a record must be an object, not ", KindPhrase(record->kind())),
       .text = record->Json(tools.arena)});
}

// Some elements of a batch's list.
template <typename Iterator>
class ListChunk final : public Chunk {
 public:
  ListChunk(std::shared_ptr<const v1::Batch> owner, Iterator begin, Iterator end, size_t bytes)
      : owner_(std::move(owner)), begin_(begin), end_(end), bytes_(bytes) {}

  size_t bytes() const override { return bytes_; }

  absl::Status Decode(const Tools& tools, RecordVisitor& visitor) const override {
    for (Iterator element = begin_; element != end_; ++element) {
      const Arena::Scope scope(tools.arena);
      RETURN_IF_ERROR(Visit(*element, tools, visitor));
    }
    return absl::OkStatus();
  }

 private:
  std::shared_ptr<const v1::Batch> owner_;
  Iterator begin_;
  Iterator end_;
  size_t bytes_;
};

template <typename List>
void CutList(const std::shared_ptr<const v1::Batch>& owner, const List& list, Chunks& chunks) {
  for (auto end = list.begin(); end != list.end();) {
    const auto begin = end;
    size_t bytes = 0;
    for (; end != list.end() && bytes < Chunk::kTargetBytes; ++end) bytes += SizeOf(*end) + 1;
    chunks.push_back(std::make_unique<ListChunk<decltype(end)>>(owner, begin, end, bytes));
  }
}

}  // namespace

absl::Status BatchReader::Read(v1::Batch batch, Chunks& chunks) {
  const v1::Encoding encoding = EncodingOf(batch);
  if (encoding == v1::ENCODING_JSON || encoding == v1::ENCODING_UNSPECIFIED) {
    json_.Read(std::move(*batch.mutable_json()), batch.origin(), !batch.continues(), chunks);
    return absl::OkStatus();
  }
  if (batch.continues()) {
    return Failure(ProblemKind::kInput, "a batch has `continues` set, which is only for `json`");
  }
  json_.End(chunks);
  const auto owner = std::make_shared<const v1::Batch>(std::move(batch));
  CutList(owner, owner->documents().documents(), chunks);
  CutList(owner, owner->records().records(), chunks);
  CutList(owner, owner->structs().values(), chunks);
  return absl::OkStatus();
}

v1::Encoding EncodingOf(const v1::Batch& batch) {
  switch (batch.content_case()) {
    case v1::Batch::kJson:
      return v1::ENCODING_JSON;
    case v1::Batch::kDocuments:
      return v1::ENCODING_DOCUMENTS;
    case v1::Batch::kRecords:
      return v1::ENCODING_RECORDS;
    case v1::Batch::kStructs:
      return v1::ENCODING_STRUCTS;
    case v1::Batch::CONTENT_NOT_SET:
      break;
  }
  return v1::ENCODING_UNSPECIFIED;
}

}  // namespace sluice
