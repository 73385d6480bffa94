// The C++ client of Sluice. It moves bytes; the server does the rest.
//
//     sluice::client::Client client;
//     auto result = client.Transform("steps: [filter: total > 100]", R"({"total": 250})");
//     if (result.ok()) std::cout << sluice::client::JsonOf(*result);
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "sluice/messages.h"
#include "sluice/v1/call.pb.h"

namespace grpc {
class Channel;
}

namespace sluice::client {

// PEM text.
struct Tls {
  // What signed the server's certificate. Default: the system's authorities.
  std::string ca;
  // For a server that asks for the caller's certificate.
  std::string cert;
  std::string key;
};

// Takes each distinct warning of the process's reports once, as a line without anything from a
// record. It may be called from several threads at once. If it is null, nothing is logged.
using WarningLog = std::function<void(absl::string_view line)>;

// The default WarningLog, which writes to std::clog.
void LogToClog(absl::string_view line);

struct Options {
  // `host:port` or `unix:PATH`. Default: $SLUICE_ADDRESS, or else 127.0.0.1:50051.
  std::string address;
  // How long a call waits for a server that is still starting.
  absl::Duration connect_timeout = absl::Seconds(2);
  // For a server with `--token-file`.
  std::string token;
  // Set for a server with TLS.
  std::optional<Tls> tls;
  WarningLog log_warning = LogToClog;
};

struct CallOptions {
  // For the whole call. Past it, the status is kDeadlineExceeded.
  absl::Duration timeout = absl::InfiniteDuration();
  // A stop cancels the call, from any thread.
  std::stop_token stop;
  // Such as `traceparent` or `x-request-id`, which the server logs if the call fails.
  std::map<std::string, std::string> headers;
};

// What a stream does with its results. They run on the stream's own thread, one at a time and in
// order. An error that one returns cancels the call and becomes its status. They must not call the
// stream, other than Cancel().
struct Handlers {
  // Whole records of the main output, or of the one that the batch names.
  std::function<absl::Status(v1::Batch)> on_batch;
  // A data set's results are complete once its report arrives.
  std::function<absl::Status(v1::Report)> on_report;
  // A part of a checkpoint's state. All of them, joined, come before its report.
  std::function<absl::Status(std::string)> on_state;
  // If set, it takes the batches of JSON and CSV in place of `on_batch`, which saves copying them.
  // The batch's `json` or `csv` is empty. The text is in pieces that are cut anywhere, and that
  // last only until this returns.
  std::function<absl::Status(const v1::Batch&, std::span<const absl::string_view>)> on_text;
};

// A streaming call. A thread of its own reads while the caller writes, so no amount of input can
// deadlock it. Only Cancel() and ended() may be called from several threads.
//
// Once the call has failed, every method returns its status.
class Stream {
 public:
  // Cancels the call unless it has finished, so that a half-sent input never looks complete.
  virtual ~Stream() = default;

  // Sends part of the main input or of a table. Blocks while the server is behind.
  virtual absl::Status Send(v1::Batch batch) = 0;
  // The same without a copy, for JSON or CSV that lies elsewhere. The batch's `json` or `csv` is
  // set but empty. `text` must not change while the stream has `owner`, which is until it is sent.
  virtual absl::Status SendShared(v1::Batch batch, absl::string_view text,
                                  std::shared_ptr<const void> owner) = 0;
  // Sends a whole JSON text of any size, as the main input or as a table. If that has sources in
  // the job, `source` names one.
  absl::Status SendJson(absl::string_view json, const std::string& table = "",
                        const std::string& source = "");
  // The same for a whole file of CSV.
  absl::Status SendCsv(absl::string_view csv, const std::string& table = "",
                       const std::string& source = "");
  // The same for any number of messages, generated or serialized, of a type that the job names.
  template <MessageRange Messages>
  absl::Status SendMessages(Messages&& messages, const std::string& table = "",
                            const std::string& source = "") {
    constexpr size_t kBatchBytes = size_t{512} * 1024;
    const v1::Batch empty = BatchOf(std::span<const std::string>(), table, source);
    v1::Batch batch = empty;
    size_t bytes = 0;
    for (const auto& message : messages) {
      bytes += AddMessage(message, batch);
      if (bytes < kBatchBytes) continue;
      bytes = 0;
      absl::Status sent = Send(std::exchange(batch, empty));
      if (!sent.ok()) return sent;
    }
    return Send(std::move(batch));
  }

  // Ends a data set. Its report echoes `id`.
  virtual absl::Status Flush(const std::string& id) = 0;

  // Has the results that are due sent, then the state if it is to be saved, and then a report. The
  // data set goes on.
  virtual absl::Status Checkpoint(v1::Checkpoint checkpoint) = 0;
  // Sends one poll of a queue, and then the checkpoint. Each input names its source or its table.
  // Tables go first, so that they replace the old ones, and the order is otherwise kept. An input
  // of JSON, CSV, documents or messages may have any size.
  absl::Status SendPoll(std::vector<v1::Batch> inputs, v1::Checkpoint checkpoint);
  // Has the next data set go on from a saved state of any size. It may come in several parts.
  virtual absl::Status Resume(absl::string_view state) = 0;

  // Ends the last data set, unless it is at a checkpoint, and the call, and waits for the handlers.
  virtual absl::Status Finish() = 0;

  virtual void Cancel() = 0;
  // Whether the server has ended the call. Finish() then tells how.
  virtual bool ended() const = 0;
};

// A connection to one server. It is thread-safe, reconnects by itself, and is cheap to copy.
class Client {
 public:
  explicit Client(const Options& options = {});
  // For a channel with settings of your own.
  explicit Client(std::shared_ptr<grpc::Channel> channel, WarningLog log_warning = LogToClog);

  // Transforms one small data set.
  absl::StatusOr<v1::TransformResponse> Transform(const v1::TransformRequest& request,
                                                  const CallOptions& options = {}) const;
  // The same for the text of a pipeline file and records as JSON text.
  absl::StatusOr<v1::TransformResponse> Transform(absl::string_view pipeline,
                                                  absl::string_view json,
                                                  const CallOptions& options = {}) const;
  // The same for generated messages, with results of the type `Result`.
  template <Generated Result, MessageRange Messages>
  absl::StatusOr<Results<Result>> Transform(absl::string_view pipeline, Messages&& messages,
                                            const CallOptions& options = {}) const {
    v1::TransformRequest request;
    request.mutable_job()->set_source(std::string(pipeline));
    AddInput(request, messages);
    return Transform<Result>(std::move(request), options);
  }
  // The same for any request, such as one with tables.
  template <Generated Result>
  absl::StatusOr<Results<Result>> Transform(v1::TransformRequest request,
                                            const CallOptions& options = {}) const {
    SetOutputType<Result>(*request.mutable_job());
    absl::StatusOr<v1::TransformResponse> response = Transform(request, options);
    if (!response.ok()) return response.status();
    absl::StatusOr<std::vector<Result>> records = MessagesOf<Result>(*response);
    if (!records.ok()) return records.status();
    return Results<Result>{*std::move(records), *std::move(response)};
  }

  // Starts a call for any number of data sets of any size.
  std::unique_ptr<Stream> Open(v1::Job job, Handlers handlers,
                               const CallOptions& options = {}) const;

  // Validates a job. A wrong one gives a response that lists its problems.
  absl::StatusOr<v1::CheckResponse> Check(v1::Job job, const CallOptions& options = {}) const;

  // The pipelines and tables that the server has loaded.
  absl::StatusOr<v1::ListPipelinesResponse> ListPipelines(const CallOptions& options = {}) const;

  // For the server's other services, such as health.
  const std::shared_ptr<grpc::Channel>& channel() const;

  struct Connection;

 private:
  std::shared_ptr<const Connection> connection_;
};

// A whole input or table in a file that the server reads itself. The path is absolute, as the
// server sees it, and beneath one of its `--read-files`. Its ending gives the compression, and the
// format unless you set the batch's. A file of messages needs SetInputType(), or a pipeline that
// names their type.
v1::Batch BatchOfServerFile(const std::string& path, const std::string& table = "",
                            const std::string& source = "");

// Has the server write an output to a file, so that no batches come for it. The main output's name
// is empty. The path is absolute, as the server sees it, and beneath one of its `--write-files`.
// The call then has just one flush or checkpoint, at which the file appears if all went well.
void SetServerOutput(v1::Job& job, const std::string& name, const std::string& path,
                     v1::FileFormat format = v1::FILE_FORMAT_UNSPECIFIED);

// The records of one output, as JSON Lines, if they came as `json` or `documents`.
std::string JsonOf(const v1::TransformResponse& response, absl::string_view output = "");

// The file of one output, if it came as `csv`.
std::string CsvOf(const v1::TransformResponse& response, absl::string_view output = "");

// The kind, step, position, line and column of a failure that the server explained.
std::optional<v1::Problem> ProblemOf(const absl::Status& status);

}  // namespace sluice::client
