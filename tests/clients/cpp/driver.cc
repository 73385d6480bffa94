// See ../drivers.py. The client has no objects, so those go and come as JSON.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/util/json_util.h>
#include <sluice/client.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <semaphore>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "shop.pb.h"

namespace {

namespace client = sluice::client;
namespace v1 = sluice::v1;
using google::protobuf::Struct;
using Sink = std::function<absl::Status(v1::Batch)>;

std::string Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string Content(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

const std::string& Text(const Struct& request, const std::string& field) {
  return request.fields().at(field).string_value();
}

const auto& Tables(const Struct& request) {
  return request.fields().at("tables").struct_value().fields();
}

const auto& List(const Struct& request, const std::string& field) {
  return request.fields().at(field).list_value().values();
}

bool HasMessages(const Struct& request) {
  return Text(request, "form") == "messages" || Text(request, "form") == "serialized" ||
         Text(request, "format") == "messages";
}

v1::FileFormat Format(const std::string& name) {
  v1::FileFormat format = v1::FILE_FORMAT_UNSPECIFIED;
  v1::FileFormat_Parse("FILE_FORMAT_" + absl::AsciiStrToUpper(name), &format);
  return format;
}

void Append(Struct& answer, const std::string& list, const std::string& text) {
  (*answer.mutable_fields())[list].mutable_list_value()->add_values()->set_string_value(text);
}

Struct Answer(const std::map<std::string, std::string>& texts,
              const std::map<std::string, uint64_t>& numbers,
              std::initializer_list<const char*> lists) {
  Struct answer;
  auto& fields = *answer.mutable_fields();
  for (const auto& [name, text] : texts) fields[name].set_string_value(text);
  for (const auto& [name, number] : numbers)
    fields[name].set_number_value(static_cast<double>(number));
  for (const char* name : lists) fields[name].mutable_list_value();
  return answer;
}

Struct Summary(const v1::Report& report) {
  Struct answer =
      Answer({{"id", report.id()}},
             {{"records_in", report.records_in()}, {"records_out", report.records_out()}},
             {"warnings", "clocks", "waits_for"});
  for (const v1::StepReport& step : report.steps()) {
    Append(answer, "clocks", step.clock());
    Append(answer, "waits_for", step.waits_for());
  }
  auto& files = *(*answer.mutable_fields())["files"].mutable_struct_value()->mutable_fields();
  for (const v1::FileReport& file : report.files())
    files[file.path()].set_number_value(static_cast<double>(file.bytes()));
  for (const v1::Warning& warning : report.warnings())
    Append(answer, "warnings", warning.message());
  return answer;
}

Struct Failure(const absl::Status& status) {
  const v1::Problem problem = client::ProblemOf(status).value_or(v1::Problem());
  std::string kind = "other";
  if (problem.kind() != v1::PROBLEM_KIND_UNSPECIFIED)
    kind = absl::AsciiStrToLower(v1::ProblemKind_Name(problem.kind()).substr(13));
  if (absl::IsUnavailable(status)) kind = "unavailable";
  if (absl::IsDeadlineExceeded(status)) kind = "deadline";
  if (absl::IsAborted(status)) kind = "source";
  Struct answer = Answer(
      {{"error", kind},
       {"code", absl::StatusCodeToString(status.code())},
       {"message", std::string(status.message())},
       {"step", problem.step()}},
      {{"position", problem.position()}, {"line", problem.line()}, {"column", problem.column()}},
      {"logs"});
  for (const v1::LogLine& line : problem.logs()) Append(answer, "logs", line.text());
  return answer;
}

absl::Status Show(const v1::Batch& batch) {
  const auto show = [&](absl::string_view text) {
    std::cout << batch.name() << '\t' << text << '\n';
  };
  for (const auto line : absl::StrSplit(batch.json(), '\n', absl::SkipEmpty())) show(line);
  for (const auto line : absl::StrSplit(batch.csv(), '\n', absl::SkipEmpty())) show(line);
  for (const std::string& document : batch.documents().documents()) show(document);
  if (!batch.has_messages()) return absl::OkStatus();
  std::vector<shop::v1::Invoice> invoices;
  absl::Status parsed = client::ParseMessages(batch, invoices);
  for (const auto& invoice : invoices) show(absl::Base64Escape(invoice.SerializeAsString()));
  return parsed;
}

template <typename Message>
absl::Status ReadRecords(const Struct& request, const std::string& name, const std::string& source,
                         const std::string& path, const Sink& sink) {
  if (Text(request, "form") == "server") {
    v1::Batch batch = client::BatchOfServerFile(path, name, source);
    batch.set_format(Format(Text(request, "format")));
    return sink(std::move(batch));
  }
  v1::Batch empty;
  empty.set_name(name);
  empty.set_source(source);
  v1::Batch batch = empty;
  std::ifstream file(path);
  int count = 0;
  for (std::string line, bytes; std::getline(file, line);) {
    if (line == "fail") return absl::AbortedError("the source failed");
    if (Text(request, "form") == "text") {
      *batch.mutable_json() += line + "\n";
    } else if (Text(request, "form") == "csv") {
      *batch.mutable_csv() += line + "\n";
    } else if (!HasMessages(request) || !absl::Base64Unescape(line, &bytes)) {
      batch.mutable_documents()->add_documents(line);
    } else if (Message message; Text(request, "form") == "messages") {
      message.ParseFromString(bytes);
      client::AddMessage(message, batch);
    } else {
      client::AddMessage(bytes, batch);
    }
    // SendPoll() takes inputs of any size.
    if (++count % 256 != 0 || Text(request, "call") == "send") continue;
    batch.set_continues(batch.has_json() || batch.has_csv());
    if (absl::Status sent = sink(std::exchange(batch, empty)); !sent.ok()) return sent;
  }
  if (Text(request, "form") == "text") batch.mutable_json();
  if (Text(request, "form") == "csv") batch.mutable_csv();
  return sink(std::move(batch));
}

absl::Status ReadInputs(const Struct& request, const Sink& sink) {
  absl::Status status;
  for (const auto& [name, path] : Tables(request))
    status.Update(ReadRecords<shop::v1::Customer>(request, name, "", path.string_value(), sink));
  if (!status.ok() || Text(request, "call") == "open") return status;
  if (!request.fields().at("parts").has_list_value())
    return ReadRecords<shop::v1::Order>(request, "", "", Text(request, "input"), sink);
  for (const auto& each : List(request, "parts")) {
    const Struct& part = each.struct_value();
    status.Update(
        ReadRecords<shop::v1::Order>(request, "", Text(part, "source"), Text(part, "input"), sink));
  }
  return status;
}

v1::Job JobOf(const Struct& request) {
  v1::Job job;
  job.set_source(Text(request, "pipeline"));
  if (job.source().empty()) job.set_name(Text(request, "name"));
  job.set_params_json(Text(request, "params"));
  for (const auto& name : List(request, "sources"))
    job.add_sources()->set_name(name.string_value());
  for (const auto& [table, names] : request.fields().at("table_sources").struct_value().fields()) {
    for (const auto& name : names.list_value().values()) {
      v1::Source& source = *job.add_sources();
      source.set_name(name.string_value());
      source.set_table(table);
    }
  }
  for (const auto& [name, path] : request.fields().at("files").struct_value().fields())
    client::SetServerOutput(job, name, path.string_value(), Format(Text(request, "files_format")));
  job.set_encoding(Text(request, "results") == "csv" ? v1::ENCODING_CSV : v1::ENCODING_JSON);
  if (Text(request, "results") == "messages") client::SetOutputType<shop::v1::Invoice>(job);
  if (!HasMessages(request)) return job;
  client::SetInputType<shop::v1::Order>(job);
  for (const auto& table : Tables(request))
    client::SetInputType<shop::v1::Customer>(job, table.first);
  return job;
}

class Session {
 public:
  Session(const client::Client& server, const Struct& request, const client::CallOptions& options) {
    const auto on_report = [this](v1::Report report) {
      report_ = std::move(report);
      reported_.release();
      return absl::OkStatus();
    };
    const auto on_state = [this](const std::string& part) {
      state_ += part;
      return absl::OkStatus();
    };
    stream_ = server.Open(JobOf(request), {Show, on_report, on_state}, options);
    // The next method returns a failure.
    if (const std::string& path = Text(request, "state"); !path.empty())
      stream_->Resume(Content(path)).IgnoreError();
  }

  absl::Status Send(const Struct& request) {
    return ReadInputs(request, [&](v1::Batch batch) { return stream_->Send(std::move(batch)); });
  }

  absl::StatusOr<Struct> Transform(const Struct& request) {
    absl::Status status = Text(request, "call") == "send" ? SendPoll(request) : SendToEnd(request);
    while (status.ok() && !reported_.try_acquire_for(std::chrono::milliseconds(10)))
      if (stream_->ended()) status = stream_->Finish();
    if (!status.ok()) return status;
    const std::string state = std::exchange(state_, "");
    if (const std::string& path = Text(request, "state"); !path.empty())
      std::ofstream(path) << state;
    return Summary(report_);
  }

 private:
  absl::Status SendToEnd(const Struct& request) {
    if (absl::Status sent = Send(request); !sent.ok()) return sent;
    return Text(request, "call") == "stream" ? stream_->Finish()
                                             : stream_->Flush(Text(request, "id"));
  }

  absl::Status SendPoll(const Struct& request) {
    std::vector<v1::Batch> inputs;
    absl::Status read = ReadInputs(request, [&](v1::Batch batch) {
      inputs.push_back(std::move(batch));
      return absl::OkStatus();
    });
    if (!read.ok()) return read;
    v1::Checkpoint checkpoint;
    checkpoint.set_id(Text(request, "id"));
    checkpoint.set_save(request.fields().at("save").bool_value());
    checkpoint.set_clock(Text(request, "clock"));
    checkpoint.set_ends_csv(true);
    for (const auto& name : List(request, "idle")) checkpoint.add_idle(name.string_value());
    return stream_->SendPoll(std::move(inputs), std::move(checkpoint));
  }

  std::string state_;
  v1::Report report_;
  std::binary_semaphore reported_{0};
  std::unique_ptr<client::Stream> stream_;
};

absl::StatusOr<Struct> Transform(const client::Client& server, const Struct& request,
                                 const client::CallOptions& options) {
  v1::TransformRequest whole;
  *whole.mutable_job() = JobOf(request);
  const absl::Status read = ReadInputs(request, [&](v1::Batch batch) {
    *whole.add_inputs() = std::move(batch);
    return absl::OkStatus();
  });
  if (!read.ok()) return read;
  const auto response = server.Transform(whole, options);
  if (!response.ok()) return response.status();
  for (const v1::Batch& batch : response->outputs())
    if (absl::Status shown = Show(batch); !shown.ok()) return shown;
  return Summary(response->report());
}

absl::StatusOr<Struct> Call(const client::Client& server, const Struct& request,
                            std::unique_ptr<Session>& session) {
  const std::string& call = Text(request, "call");
  client::CallOptions options;
  if (const double timeout = request.fields().at("timeout_ms").number_value(); timeout > 0)
    options.timeout = absl::Milliseconds(timeout);
  if (call == "transform") return Transform(server, request, options);
  if (call == "stream") return Session(server, request, options).Transform(request);
  if (call == "flush" || call == "send") return session->Transform(request);
  if (call == "open") {
    session = std::make_unique<Session>(server, request, options);
    if (absl::Status sent = session->Send(request); !sent.ok()) return sent;
    return Struct();
  }
  Struct answer = Answer({}, {}, {"problems", "tables", "pipelines"});
  if (call == "check") {
    const auto plan = server.Check(JobOf(request));
    if (!plan.ok()) return plan.status();
    for (const auto& problem : plan->problems()) Append(answer, "problems", problem.message());
    for (const std::string& table : plan->tables()) Append(answer, "tables", table);
    return answer;
  }
  const auto loaded = server.ListPipelines();
  if (!loaded.ok()) return loaded.status();
  for (const auto& pipeline : loaded->pipelines()) Append(answer, "pipelines", pipeline.name());
  return answer;
}

}  // namespace

int main() {
  namespace json = google::protobuf::util;
  client::Options options;
  options.connect_timeout = absl::Milliseconds(std::stoi(Variable("CONNECT_MS")));
  options.token = Variable("TOKEN");
  if (!Variable("TLS_CA").empty()) {
    options.tls = {Content(Variable("TLS_CA")), Content(Variable("TLS_CERT")),
                   Content(Variable("TLS_KEY"))};
  }
  const client::Client server(options);
  std::unique_ptr<Session> session;
  for (std::string line; std::getline(std::cin, line);) {
    Struct request;
    if (!json::JsonStringToMessage(line, &request).ok()) return 1;
    const absl::StatusOr<Struct> answer = Call(server, request, session);
    std::string text;
    if (!json::MessageToJsonString(answer.ok() ? *answer : Failure(answer.status()), &text).ok())
      return 1;
    std::cout << text << '\n' << std::flush;
  }
}
