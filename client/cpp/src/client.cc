#include <algorithm>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "connection.h"
#include "send_buffer.h"

namespace sluice::client {
namespace {

std::shared_ptr<grpc::Channel> NewChannel(const Options& options) {
  std::string address = options.address;
  if (const char* variable = secure_getenv("SLUICE_ADDRESS");
      address.empty() && variable != nullptr)
    address = variable;
  if (address.empty()) address = "127.0.0.1:50051";
  grpc::ChannelArguments arguments;
  // One record may be as large as the server allows.
  arguments.SetMaxReceiveMessageSize(-1);
  // Results come in batches of up to a megabyte, which then needn't be cut up or waited for.
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1024 * 1024);
  arguments.SetInt(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 * 1024 * 1024);
  WidenSendBuffer(arguments);
  // A sidecar is never behind the proxy that the service uses for the outside.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // gRPC repeats a call that never reached the server, and keeps at most this much of it for that.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 1024 * 1024);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  const auto credentials =
      options.tls ? grpc::SslCredentials({options.tls->ca, options.tls->key, options.tls->cert})
                  : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

template <typename Request, typename Response>
absl::StatusOr<Response> Call(const Client::Connection& connection,
                              grpc::Status (v1::TransformService::Stub::*method)(
                                  grpc::ClientContext*, const Request&, Response*),
                              const Request& request, const CallOptions& options) {
  grpc::ClientContext context;
  const std::stop_callback on_stop(options.stop, [&] { context.TryCancel(); });
  connection.Prepare(options, context);
  Response response;
  if (const grpc::Status status = (*connection.stub.*method)(&context, request, &response);
      !status.ok())
    return FromGrpc(status);
  return response;
}

}  // namespace

void Client::Connection::Prepare(const CallOptions& options, grpc::ClientContext& context) const {
  // gRPC ends the process over a header that HTTP doesn't allow, so those characters are left out.
  const auto add = [&](std::string name, std::string value) {
    absl::AsciiStrToLower(&name);
    std::erase_if(
        name, [](char c) { return !absl::ascii_isalnum(c) && c != '-' && c != '_' && c != '.'; });
    std::erase_if(value, [](char c) { return !absl::ascii_isprint(c); });
    if (!name.empty()) context.AddMetadata(name, value);
  };
  if (!token.empty()) add("authorization", "Bearer " + token);
  for (const auto& [name, value] : options.headers) add(name, value);
  const absl::Time now = absl::Now();
  if (options.timeout != absl::InfiniteDuration())
    context.set_deadline(absl::ToChronoTime(now + options.timeout));
  if (connect_timeout > absl::ZeroDuration() &&
      channel->GetState(/*try_to_connect=*/false) != GRPC_CHANNEL_READY) {
    channel->WaitForConnected(absl::ToChronoTime(now + std::min(connect_timeout, options.timeout)));
  }
}

Client::Client(const Options& options) {
  const std::shared_ptr<grpc::Channel> channel = NewChannel(options);
  connection_ = std::make_shared<Connection>(
      Connection{channel, v1::TransformService::NewStub(channel), options.connect_timeout,
                 options.token, options.log_warning});
}

Client::Client(std::shared_ptr<grpc::Channel> channel, WarningLog log_warning) {
  auto stub = v1::TransformService::NewStub(channel);
  connection_ = std::make_shared<Connection>(Connection{std::move(channel), std::move(stub),
                                                        absl::ZeroDuration(), /*token=*/"",
                                                        std::move(log_warning)});
}

absl::StatusOr<v1::TransformResponse> Client::Transform(const v1::TransformRequest& request,
                                                        const CallOptions& options) const {
  auto response = Call(*connection_, &v1::TransformService::Stub::Transform, request, options);
  if (response.ok()) LogWarnings(response->report(), connection_->log_warning);
  return response;
}

absl::StatusOr<v1::TransformResponse> Client::Transform(absl::string_view pipeline,
                                                        absl::string_view json,
                                                        const CallOptions& options) const {
  v1::TransformRequest request;
  request.mutable_job()->set_source(std::string(pipeline));
  request.add_inputs()->set_json(std::string(json));
  return Transform(request, options);
}

absl::StatusOr<v1::CheckResponse> Client::Check(v1::Job job, const CallOptions& options) const {
  v1::CheckRequest request;
  *request.mutable_job() = std::move(job);
  return Call(*connection_, &v1::TransformService::Stub::Check, request, options);
}

absl::StatusOr<v1::ListPipelinesResponse> Client::ListPipelines(const CallOptions& options) const {
  return Call(*connection_, &v1::TransformService::Stub::ListPipelines, {}, options);
}

const std::shared_ptr<grpc::Channel>& Client::channel() const { return connection_->channel; }

v1::Batch BatchOfServerFile(const std::string& path, const std::string& table,
                            const std::string& source) {
  v1::Batch batch;
  batch.set_name(table);
  batch.set_source(source);
  batch.set_file(path);
  return batch;
}

void SetServerOutput(v1::Job& job, const std::string& name, const std::string& path,
                     v1::FileFormat format) {
  auto& files = *job.mutable_files();
  const auto found = std::find_if(files.begin(), files.end(),
                                  [&](const v1::OutputFile& file) { return file.name() == name; });
  v1::OutputFile& file = found != files.end() ? *found : *files.Add();
  file.set_name(name);
  file.set_path(path);
  file.set_format(format);
}

std::string JsonOf(const v1::TransformResponse& response, absl::string_view output) {
  std::string json;
  for (const v1::Batch& batch : response.outputs()) {
    if (batch.name() != output) continue;
    json += batch.json();
    for (const std::string& document : batch.documents().documents()) (json += document) += '\n';
  }
  return json;
}

std::string CsvOf(const v1::TransformResponse& response, absl::string_view output) {
  std::string csv;
  for (const v1::Batch& batch : response.outputs()) {
    if (batch.name() == output) csv += batch.csv();
  }
  return csv;
}

}  // namespace sluice::client
