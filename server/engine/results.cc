#include "engine/results.h"

#include <unicode/unistr.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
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

Results::Results(const Plan& plan, v1::Encoding encoding, Sender send, Shard* shard)
    : plan_(plan),
      shard_(shard),
      rejects_(shard != nullptr && shard->settings().of_table() ? OutputId::kNone : plan.rejects),
      send_(std::move(send)) {
  for (const std::string& name : plan.outputs) channels_.push_back({BatchWriter(name, encoding)});
}

absl::Status Results::Add(OutputId output, Row row, Evaluator& evaluator) {
  if (is_muted()) return absl::OkStatus();
  Channel& channel = channels_[static_cast<size_t>(output)];
  if (const absl::Status refusal = channel.writer.Add(row.record); !refusal.ok()) {
    ++rejected_output_;
    return Reject("output", row, refusal.message(), evaluator.arena());
  }
  if (shard_ == nullptr || output != OutputId::kNone) return Added(channel, row.position);
  ASSIGN_OR_RETURN(const absl::string_view key, shard_->NextKey(row, evaluator));
  return Added(channel, row.position, key);
}

absl::Status Results::AddJson(absl::string_view json, int64_t position, Evaluator& evaluator) {
  Channel& main = channels_.front();
  if (main.writer.takes_json() && (shard_ == nullptr || !shard_->gives_keys())) {
    main.writer.AddJson(json);
    return Added(main, position);
  }
  const Arena::Scope scope(evaluator.arena());
  const Value record = evaluator.Reparse(json);
  return record.failed() ? evaluator.aborted()
                         : Add(OutputId::kNone, {record, position}, evaluator);
}

absl::Status Results::Reject(const std::string& step, Row row, absl::string_view cause,
                             Arena& arena) {
  if (rejects_ == OutputId::kNone)
    return Failure({ProblemKind::kRecord, std::string(cause), step, row.position});
  return AddReject(step, row.position, cause, {Value::PlainText("record"), row.record}, arena);
}

absl::Status Results::Reject(const BadRecord& bad, int64_t position, Arena& arena) {
  const Problem problem = DescribeBadRecord(bad, position);
  if (rejects_ == OutputId::kNone || !bad.resumable) return Failure(problem);
  ++rejected_input_;
  const Arena::Scope scope(arena);
  return AddReject(problem.step, position, problem.message,
                   {Value::PlainText("text"), AnyText(bad.text, arena)}, arena);
}

absl::Status Results::AddReject(const std::string& step, int64_t position, absl::string_view cause,
                                Field what, Arena& arena) {
  if (is_muted()) return absl::OkStatus();
  const Arena::Scope scope(arena);
  const int64_t shown = shard_ == nullptr ? position : shard_->Position(position);
  FieldList fields = {
      {Value::PlainText("step"), Value::Text(step, arena)},
      {Value::PlainText("position"), shown > 0 ? Value::Integer(shown, arena) : Value::Null()},
      {Value::PlainText("error"), AnyText(cause, arena)},
      what};
  Channel& channel = channels_[static_cast<size_t>(plan_.rejects)];
  if (!channel.writer.Add(Value::Object(fields, arena)).ok()) {
    fields.back() = {Value::PlainText("text"), Value::Text(what.value.Json(arena), arena)};
    RETURN_IF_ERROR(channel.writer.Add(Value::Object(fields, arena)));
  }
  return Added(channel, position);
}

absl::Status Results::Added(Channel& channel, int64_t position, absl::string_view key) {
  ++channel.records;
  if (shard_ != nullptr) {
    ASSIGN_OR_RETURN(const absl::string_view order, shard_->NextOrder(position));
    channel.writer.AddPlace(shard_->Position(position), order, key);
  }
  return SendClosed(channel);
}

absl::Status Results::SendAll() {
  for (Channel& channel : channels_) {
    channel.writer.Close();
    RETURN_IF_ERROR(SendClosed(channel));
  }
  return absl::OkStatus();
}

absl::Status Results::SendClosed(Channel& channel) {
  if (channel.writer.closed().empty()) return absl::OkStatus();
  for (v1::Batch& batch : std::exchange(channel.writer.closed(), {}))
    RETURN_IF_ERROR(send_(std::move(batch)));
  return absl::OkStatus();
}

void Results::FillIn(v1::Report& report) const {
  report.set_records_out(channels_.front().records);
  if (plan_.rejects != OutputId::kNone)
    report.set_rejected(channels_[static_cast<size_t>(plan_.rejects)].records);
  report.set_rejected_input(rejected_input_);
  report.set_rejected_output(rejected_output_);
  for (size_t i = 1; i < channels_.size(); ++i) {
    v1::OutputReport& output = *report.add_outputs();
    output.set_name(plan_.outputs[i]);
    output.set_records(channels_[i].records);
  }
}

Problem DescribeBadRecord(const BadRecord& bad, int64_t position) {
  std::string place = bad.origin.empty() ? "" : Printable(Shorten(bad.origin, 200)) + ", ";
  place =
      bad.line == 0 ? "" : absl::StrCat(place, "line ", bad.line, ", column ", bad.column, ": ");
  return {bad.past_limit ? ProblemKind::kLimit : ProblemKind::kInput,
          place + bad.cause,
          "input",
          position,
          bad.line,
          bad.column};
}

}  // namespace sluice
