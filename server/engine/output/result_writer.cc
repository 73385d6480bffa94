#include "engine/output/result_writer.h"

#include <unicode/unistr.h>

#include <algorithm>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/masks/json_masks.h"
#include "base/prefetch.h"
#include "base/status_macros.h"
#include "codec/messages/messages.h"
#include "codec/messages/unknown_fields.h"
#include "engine/output/failure_notes.h"
#include "record/fields.h"

namespace sluice {
namespace {

// With U+FFFD in place of what is not UTF-8.
Value AnyText(absl::string_view bytes, Arena& arena) {
  std::string text;
  icu::UnicodeString::fromUTF8({bytes.data(), static_cast<int32_t>(bytes.size())})
      .toUTF8String(text);
  return Value::CopyText(text, arena);
}

}  // namespace

ResultWriter::ResultWriter(const Settings& settings, Taker take, bool expects_many)
    : settings_(settings),
      take_(std::move(take)),
      expects_many_(expects_many),
      pieces_(settings.outputs.size()) {
  for (size_t i = 0; i < pieces_.size(); ++i) pieces_[i].output = static_cast<OutputId>(i);
}

absl::Status ResultWriter::Add(OutputId output, Record record, Evaluator& evaluator) {
  EncodedPiece& open = piece(output);
  if (open.content.size() + record.value.json_size() + kKiB >
      std::min(open.content.capacity(), kPieceBytes)) [[unlikely]]
    RETURN_IF_ERROR(MakeRoom(open, record.value));
  PrefetchToWrite(open.content.view().end(), /*lines=*/2);
  // The most usual case needs none of what Encode() provides for.
  if (output == OutputId::kNone && !settings_.takes_messages &&
      settings_.outputs.front().codec->encoding == v1::ENCODING_JSON &&
      !record.value.has_foreign() && record.value.start().format == nullptr) {
    char* const end =
        record.value.WriteJson(open.content.Reserve(record.value.json_size() + kMinifySlack));
    *end = '\n';
    open.content.Commit(end + 1);
    ++open.records;
    return absl::OkStatus();
  }
  absl::Status status = Encode(record, open, evaluator);
  if (status.ok()) return status;
  RETURN_IF_ERROR(Reject("output", record, {std::string(status.message())}, evaluator));
  ++piece(settings_.rejects).rejected_output;
  return absl::OkStatus();
}

size_t ResultWriter::AddRows(const RecordColumns& records, Rows rows) {
  EncodedPiece& open = piece(OutputId::kNone);
  const RowsEncoder encode = settings_.outputs.front().codec->encode_rows;
  // After a large record, the buffer has room for more than a piece.
  if (settings_.takes_messages || open.content.capacity() > 2 * kPieceBytes) return 0;
  size_t count = 0;
  if (open.encoder != nullptr) count = open.encoder->AppendRows(records, rows, open.content);
  if (encode != nullptr) count = encode(records, rows, open.content);
  open.records += count;
  return count;
}

absl::Status ResultWriter::MakeRoom(EncodedPiece& piece, Value record) {
  constexpr size_t kFewRecords = 16 * kKiB;
  if (piece.content.size() + record.json_size() + kKiB > kPieceBytes) RETURN_IF_ERROR(Close(piece));
  const bool is_main = piece.output == OutputId::kNone;
  expects_many_ = expects_many_ || (is_main && piece.content.size() > kFewRecords);
  if (is_main && expects_many_) piece.content.Reserve(kPieceBytes - piece.content.size());
  return absl::OkStatus();
}

absl::Status ResultWriter::Encode(Record record, EncodedPiece& piece, Evaluator& evaluator) const {
  const OutputFormat& format = settings_.outputs[static_cast<size_t>(piece.output)];
  if (format.assembler != nullptr && piece.encoder == nullptr)
    piece.encoder = format.assembler->NewEncoder();
  uint64_t lost = 0;
  const CodecTools tools{evaluator.limits(), evaluator.parser(), evaluator.arena(), format.type,
                         &lost};
  const Arena::Scope scope(tools.arena);
  // It may hold parts of messages, and the output is none.
  if (settings_.takes_messages && format.type == nullptr) {
    lost += CountUnknownFields(record.value, tools.arena);
    ASSIGN_OR_RETURN(record.value, ForOtherEncoding(record.value, tools));
  }
  // An encoder that is refused memory may have written half a record.
  absl::Cleanup undo = [&piece, size = piece.content.size()] { piece.content.Truncate(size); };
  RETURN_IF_ERROR(piece.encoder == nullptr
                      ? format.codec->encode(record.value, tools, piece.content)
                      : piece.encoder->Append(record.value, tools, piece.content));
  std::move(undo).Cancel();
  ++piece.records;
  if (lost > 0) piece.lost.Add({lost, record.position});
  if (piece.encoder != nullptr && piece.encoder->altered() > piece.altered.count)
    piece.altered.Add({piece.encoder->altered() - piece.altered.count, record.position});
  return absl::OkStatus();
}

absl::Status ResultWriter::Reject(const std::string& step, Record record, const RecordError& error,
                                  Evaluator& evaluator) {
  if (settings_.rejects == OutputId::kNone) {
    return WithReasons(Failure({ProblemKind::kRecord, error.cause, step, record.position}),
                       error.reasons);
  }
  return AddReject(step, record.position, error, {Value::PlainText("record"), record.value},
                   evaluator);
}

absl::Status ResultWriter::RejectInput(const BadRecord& bad, int64_t position,
                                       Evaluator& evaluator) {
  const Problem problem = bad.Describe(position);
  if (settings_.rejects == OutputId::kNone || !bad.resumable) return Failure(problem);
  const Arena::Scope scope(evaluator.arena());
  RETURN_IF_ERROR(AddReject(problem.step, position, {problem.message},
                            {Value::PlainText("text"), AnyText(bad.text, evaluator.arena())},
                            evaluator));
  ++piece(settings_.rejects).rejected_input;
  return absl::OkStatus();
}

absl::Status ResultWriter::AddReject(const std::string& step, int64_t position,
                                     const RecordError& error, Field what, Evaluator& evaluator) {
  Arena& arena = evaluator.arena();
  const Arena::Scope scope(arena);
  FieldList fields = {{Value::PlainText("step"), Value::Text(step, arena)},
                      {Value::PlainText("position"),
                       position > 0 ? Value::Integer(position, arena) : Value::Null()},
                      {Value::PlainText("error"), AnyText(error.cause, arena)}};
  ValueList reasons;
  for (const std::string& reason : error.reasons) reasons.push_back(AnyText(reason, arena));
  if (!reasons.empty())
    fields.push_back({Value::PlainText("reasons"), Value::Array(reasons, arena)});
  fields.push_back(what);
  const Value reject = Value::Object(fields, arena);
  EncodedPiece& open = piece(settings_.rejects);
  RETURN_IF_ERROR(MakeRoom(open, reject));
  if (Encode({reject, position}, open, evaluator).ok()) return absl::OkStatus();
  fields.back() = {Value::PlainText("text"), Value::Text(what.value.Json(arena), arena)};
  open.lost.Add(
      {CountUnknownFields(what.value, arena), what.value.has_unknown_fields() ? position : 0});
  return Encode({Value::Object(fields, arena), position}, open, evaluator);
}

absl::Status ResultWriter::CloseAll() {
  for (EncodedPiece& open : pieces_) RETURN_IF_ERROR(Close(open));
  return absl::OkStatus();
}

void ResultWriter::Shrink() {
  expects_many_ = false;
  for (EncodedPiece& open : pieces_) open.content = {};
}

absl::Status ResultWriter::Close(EncodedPiece& piece) {
  if (piece.records == 0) return absl::OkStatus();
  absl::Status status = take_(piece);
  piece.content.Clear();
  piece.records = piece.rejected_input = piece.rejected_output = 0;
  piece.lost = piece.altered = {};
  piece.encoder = nullptr;
  return status;
}

}  // namespace sluice
