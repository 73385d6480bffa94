// Runs a pipeline through the engine, without gRPC.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "codec/codec.h"
#include "engine/session/calls.h"

namespace sluice {

// All that must not depend on batches, threads or memory.
struct Outcome {
  bool operator==(const Outcome& other) const {
    return outputs == other.outputs && status == other.status &&
           report.SerializeAsString() == other.report.SerializeAsString();
  }

  friend std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
    for (const auto& [name, text] : outcome.outputs) out << name << ":\n" << text.substr(0, 2000);
    return out << outcome.status.message() << "\n" << outcome.report.DebugString();
  }

  std::string error() const { return std::string(status.message()); }
  std::string main() const { return outputs.contains("") ? outputs.at("") : ""; }

  std::map<std::string, std::string> outputs;
  absl::Status status;
  v1::Report report;  // Without its measurements.
  uint64_t spilled = 0;
  std::string state;  // The last that was saved.
};

inline void ClearMeasurements(v1::Report& report) {
  const auto clear = [](auto& steps) {
    for (v1::StepReport& step : steps) {
      step.clear_time();
      step.clear_peak_memory_bytes();
      step.clear_spilled_bytes();
    }
  };
  clear(*report.mutable_steps());
  for (v1::TableReport& table : *report.mutable_tables()) clear(*table.mutable_steps());
}

struct Conditions {
  Limits limits;
  size_t threads = 1;
  // The main input is cut into batches of these sizes, over and over.
  std::vector<size_t> cuts = {SIZE_MAX};
  // Whether the next message is always at hand.
  bool eager = true;
  std::map<std::string, std::string> tables;
  uint32_t trace = 0;
  // If the input isn't JSON or CSV, it is the content of one batch. So is each output.
  v1::Encoding input_encoding = v1::ENCODING_JSON;
  v1::Encoding output_encoding = v1::ENCODING_JSON;
  // The state to go on from, and whether to end by saving one, in place of the flush.
  std::optional<std::string> state;
  bool saves = false;
  // Whether to save after each batch of text too. The cuts must then lie between records.
  bool saves_often = false;
  std::string descriptors;
  std::string origin;
  // If set, the input is this file, which is read in place.
  std::string file;
};

class ScriptedCaller final : public Conversation {
 public:
  ScriptedCaller(const std::string& pipeline, absl::string_view input, const Conditions& conditions)
      : eager_(conditions.eager) {
    v1::Job& job = *requests_.emplace_back().mutable_job();
    job.set_source(pipeline);
    job.set_descriptors(conditions.descriptors);
    job.set_trace(conditions.trace);
    job.set_encoding(conditions.output_encoding);
    for (const auto& [name, json] : conditions.tables) {
      v1::Batch& batch = *requests_.emplace_back().mutable_batch();
      batch.set_name(name);
      batch.set_json(json);
    }
    if (conditions.state) requests_.emplace_back().set_state(*conditions.state);
    AddInput(input, conditions);
    if (conditions.saves) {
      AddSave();
    } else if (conditions.state || conditions.saves_often) {
      requests_.emplace_back().mutable_flush();
    }
  }

  bool CanRead() override { return eager_ || has_arrived_; }
  void SendNext() { has_arrived_ = true; }

  absl::StatusOr<std::optional<WithBatches<v1::StreamRequest>>> Read() override {
    has_arrived_ = false;
    if (next_ == requests_.size()) return std::nullopt;
    v1::StreamRequest& request = requests_[next_++];
    if (!request.has_batch()) return WithBatches<v1::StreamRequest>{std::move(request)};
    return WithBatches<v1::StreamRequest>{
        .batches = {Batch::FromProto(std::move(*request.mutable_batch()))}};
  }

  absl::Status Write(Batch batch) override {
    std::string& output = outcome.outputs[batch.name];
    for (const SharedBytes& piece : batch.content) absl::StrAppend(&output, piece.view);
    return absl::OkStatus();
  }

  absl::Status WriteState(absl::string_view part) override {
    absl::StrAppend(&state_, part);
    return absl::OkStatus();
  }

  absl::Status Write(v1::Report report) override {
    if (!state_.empty()) outcome.state = std::exchange(state_, {});
    outcome.report = std::move(report);
    for (const v1::StepReport& step : outcome.report.steps())
      outcome.spilled += step.spilled_bytes();
    ClearMeasurements(outcome.report);
    return absl::OkStatus();
  }

  Outcome outcome;

 private:
  void AddSave() { requests_.emplace_back().mutable_checkpoint()->set_save(true); }

  void AddInput(absl::string_view input, const Conditions& conditions) {
    if (!conditions.file.empty()) {
      v1::Batch& batch = *requests_.emplace_back().mutable_batch();
      batch.set_file(conditions.file);
      batch.set_origin(conditions.origin);
      return;
    }
    if (!CodecOf(conditions.input_encoding).is_text) {
      const Batch batch{.encoding = conditions.input_encoding,
                        .content = {SharedBytes::Of(std::string(input))}};
      *requests_.emplace_back().mutable_batch() = batch.ToProto();
      return;
    }
    for (size_t i = 0; !input.empty(); ++i) {
      v1::Batch& batch = *requests_.emplace_back().mutable_batch();
      std::string& text = *(conditions.input_encoding == v1::ENCODING_CSV ? batch.mutable_csv()
                                                                          : batch.mutable_json());
      text = std::string(input.substr(0, conditions.cuts[i % conditions.cuts.size()]));
      input.remove_prefix(text.size());
      batch.set_origin(conditions.origin);
      batch.set_continues(!input.empty() && !conditions.saves_often);
      if (conditions.saves_often) AddSave();
    }
  }

  std::string state_;
  bool eager_;
  bool has_arrived_ = false;
  std::vector<v1::StreamRequest> requests_;
  size_t next_ = 0;
};

inline Outcome RunOn(Engine& engine, const std::string& pipeline, absl::string_view input,
                     const Conditions& conditions = {}) {
  ScriptedCaller caller(pipeline, input, conditions);
  Cancellation cancellation;
  StreamCall call(engine, caller, cancellation);
  absl::StatusOr<StreamCall::Pause> pause = call.Resume();
  for (; pause.ok() && *pause != StreamCall::Pause::kEnded; pause = call.Resume())
    caller.SendNext();
  caller.outcome.status = pause.status();
  return caller.outcome;
}

inline Outcome RunPipeline(const std::string& pipeline, absl::string_view input,
                           const Conditions& conditions = {}) {
  Engine engine(conditions.limits, conditions.threads);
  return RunOn(engine, pipeline, input, conditions);
}

inline absl::StatusOr<v1::TransformResponse> TransformMessages(Engine& engine,
                                                               v1::TransformRequest message) {
  WithBatches<v1::TransformRequest> request{std::move(message)};
  for (v1::Batch& batch : *request.message.mutable_inputs())
    request.batches.push_back(Batch::FromProto(std::move(batch)));
  Cancellation cancellation;
  auto response = Transform(engine, std::move(request), cancellation);
  if (!response.ok()) return response.status();
  for (const Batch& batch : response->batches) *response->message.add_outputs() = batch.ToProto();
  return response->message;
}

inline std::string Repeat(absl::string_view text, size_t times) {
  std::string result;
  for (size_t i = 0; i < times; ++i) absl::StrAppend(&result, text);
  return result;
}

}  // namespace sluice
