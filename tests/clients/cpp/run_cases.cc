#include <google/protobuf/util/json_util.h>
#include <sluice/client.h>

#include <iostream>
#include <string>

namespace {

namespace v1 = sluice::v1;
using google::protobuf::Struct;

Struct RunCase(const sluice::client::Client& client, const Struct& request) {
  Struct answer;
  auto& fields = *answer.mutable_fields();
  auto& outputs = *fields["outputs"].mutable_struct_value()->mutable_fields();
  const auto on_batch = [&](const v1::Batch& batch) {
    for (const std::string& json : batch.documents().documents())
      outputs[batch.name()].mutable_list_value()->add_values()->set_string_value(json);
    return absl::OkStatus();
  };
  const auto on_report = [&](const v1::Report& report) {
    std::string& text = *fields["warnings"].mutable_string_value();
    for (const v1::Warning& warning : report.warnings()) text += warning.message() + "\n";
    return absl::OkStatus();
  };
  v1::Job job;
  job.set_source(request.fields().at("source").string_value());
  job.set_params_json(request.fields().at("params").string_value());
  job.set_encoding(v1::ENCODING_DOCUMENTS);
  const auto stream = client.Open(job, {on_batch, on_report});
  for (const bool tables : {true, false}) {
    for (const auto& [name, records] : request.fields().at("inputs").struct_value().fields()) {
      std::string json;
      for (const auto& record : records.list_value().values()) json += record.string_value() + "\n";
      if (name.empty() != tables) stream->SendJson(json, name).IgnoreError();
    }
  }
  if (const absl::Status status = stream->Finish(); !status.ok())
    fields["error"].set_string_value(std::string(status.message()));
  return answer;
}

}  // namespace

int main() {
  namespace json = google::protobuf::util;
  const sluice::client::Client client;
  for (std::string line; std::getline(std::cin, line);) {
    Struct request;
    std::string answer;
    if (!json::JsonStringToMessage(line, &request).ok() ||
        !json::MessageToJsonString(RunCase(client, request), &answer).ok())
      return 1;
    std::cout << answer << "\n";
  }
}
