#include <algorithm>
#include <array>
#include <atomic>
#include <thread>
#include <utility>
#include <vector>

#include "connection.h"
#include "duplex_call.h"
#include "text_slices.h"

namespace sluice::client {
namespace {

constexpr size_t kPartBytes = size_t{1024} * 1024;

class GrpcStream final : public Stream {
 public:
  GrpcStream(std::shared_ptr<const Client::Connection> connection, v1::Job job, Handlers handlers,
             const CallOptions& options)
      : connection_(std::move(connection)),
        handlers_(std::move(handlers)),
        owes_flush_(!job.files().empty()),
        on_stop_(options.stop, [this] { Cancel(); }) {
    connection_->Prepare(options, context_);
    call_.emplace(connection_->channel, "/sluice.v1.TransformService/Stream", context_);
    reader_ = std::thread([this] { Read(); });
    v1::StreamRequest request;
    *request.mutable_job() = std::move(job);
    // The next method returns a failure.
    Write(request).IgnoreError();
  }

  ~GrpcStream() override {
    if (status_) return;
    Cancel();
    End().IgnoreError();
  }

  absl::Status Send(v1::Batch batch) override {
    if (batch.has_json() || batch.has_csv()) {
      const auto text = std::make_shared<std::string>(std::move(TextOf(batch)));
      return SendShared(std::move(batch), *text, text);
    }
    v1::StreamRequest request;
    *request.mutable_batch() = std::move(batch);
    return Write(request);
  }

  absl::Status SendShared(v1::Batch batch, absl::string_view text,
                          std::shared_ptr<const void> owner) override {
    if (!batch.has_json() && !batch.has_csv())
      return absl::InvalidArgumentError(
          "a batch for shared text must have its `json` or `csv` set");
    return Write(SerializeWithText(std::move(batch), text, std::move(owner)));
  }

  absl::Status Flush(const std::string& id) override {
    v1::StreamRequest request;
    request.mutable_flush()->set_id(id);
    return Write(request);
  }

  absl::Status Checkpoint(v1::Checkpoint checkpoint) override {
    v1::StreamRequest request;
    *request.mutable_checkpoint() = std::move(checkpoint);
    return Write(request);
  }

  absl::Status Resume(absl::string_view state) override {
    absl::Status status;
    do {
      v1::StreamRequest request;
      request.set_state(std::string(state.substr(0, kPartBytes)));
      state.remove_prefix(request.state().size());
      status = Write(request);
    } while (status.ok() && !state.empty());
    return status;
  }

  absl::Status Finish() override {
    // If that fails, so does the call.
    if (owes_flush_) Flush("").IgnoreError();
    if (!status_) call_->WritesDone();
    return End();
  }

  void Cancel() override { context_.TryCancel(); }
  bool ended() const override { return ended_; }

 private:
  static std::string& TextOf(v1::Batch& batch) {
    return *(batch.has_csv() ? batch.mutable_csv() : batch.mutable_json());
  }

  absl::Status Write(const v1::StreamRequest& request) {
    if (request.has_flush() || request.has_checkpoint()) owes_flush_ = false;
    const grpc::Slice whole(request.SerializeAsString());
    return Write({&whole, 1});
  }

  absl::Status Write(const grpc::ByteBuffer& request) {
    if (!status_ && !ended_ && call_->Write(request)) return absl::OkStatus();
    const absl::Status status = End();
    return status.ok() ? absl::FailedPreconditionError("the stream has finished") : status;
  }

  void Read() {
    for (grpc::ByteBuffer bytes; call_->Read(bytes);) {
      if (handler_status_.ok()) handler_status_ = Handle(bytes);
      if (!handler_status_.ok()) Cancel();
    }
    ended_ = true;
  }

  absl::Status Handle(grpc::ByteBuffer& bytes) const {
    v1::StreamResponse response;
    if (std::vector<grpc::Slice> slices; handlers_.on_text && bytes.Dump(&slices).ok()) {
      std::vector<absl::string_view> text;
      if (ParseAroundText(slices, *response.mutable_batch(), text))
        return handlers_.on_text(response.batch(), text);
    }
    if (!grpc::SerializationTraits<v1::StreamResponse>::Deserialize(&bytes, &response).ok())
      return absl::InternalError("the server sent a message that can't be parsed");
    if (handlers_.on_text && (response.batch().has_json() || response.batch().has_csv())) {
      const std::string text = std::exchange(TextOf(*response.mutable_batch()), "");
      return handlers_.on_text(response.batch(), std::array<absl::string_view, 1>{text});
    }
    if (response.has_batch() && handlers_.on_batch)
      return handlers_.on_batch(std::move(*response.mutable_batch()));
    if (response.has_state() && handlers_.on_state)
      return handlers_.on_state(std::move(*response.mutable_state()));
    if (!response.has_report()) return absl::OkStatus();
    LogWarnings(response.report(), connection_->log_warning);
    return handlers_.on_report ? handlers_.on_report(std::move(*response.mutable_report()))
                               : absl::OkStatus();
  }

  absl::Status End() {
    if (!status_) {
      reader_.join();
      const grpc::Status status = call_->Finish();
      status_ = handler_status_.ok() ? FromGrpc(status) : handler_status_;
    }
    return *status_;
  }

  std::shared_ptr<const Client::Connection> connection_;
  Handlers handlers_;
  // Files appear only at a flush or a checkpoint that is asked for.
  bool owes_flush_;
  grpc::ClientContext context_;
  std::stop_callback<std::function<void()>> on_stop_;
  std::optional<DuplexCall> call_;
  std::thread reader_;
  absl::Status handler_status_;  // The reader's, until it is joined.
  std::atomic<bool> ended_ = false;
  std::optional<absl::Status> status_;
};

v1::Batch EmptyBatch(const std::string& table, const std::string& source) {
  v1::Batch batch;
  batch.set_name(table);
  batch.set_source(source);
  return batch;
}

// Sends each piece in a copy of `empty`. `content` gives the field of a batch that holds it.
absl::Status SendText(absl::string_view text, const v1::Batch& empty,
                      std::string* (v1::Batch::*content)(), Stream& stream) {
  absl::Status status;
  do {
    const absl::string_view piece = text.substr(0, kPartBytes);
    text.remove_prefix(piece.size());
    v1::Batch batch = empty;
    *(batch.*content)() = std::string(piece);
    if (!text.empty()) batch.set_continues(true);
    status = stream.Send(std::move(batch));
  } while (status.ok() && !text.empty());
  return status;
}

// Of a batch of documents or of messages.
google::protobuf::RepeatedPtrField<std::string>& ListOf(v1::Batch& batch) {
  return batch.has_documents() ? *batch.mutable_documents()->mutable_documents()
                               : *batch.mutable_messages()->mutable_messages();
}

// Sends the batch's documents or messages in as many batches as they need.
absl::Status SendList(v1::Batch whole, Stream& stream) {
  google::protobuf::RepeatedPtrField<std::string> records;
  records.Swap(&ListOf(whole));
  v1::Batch batch = whole;
  size_t bytes = 0;
  for (std::string& record : records) {
    if (bytes > 0 && bytes + record.size() > kPartBytes) {
      if (absl::Status sent = stream.Send(std::exchange(batch, whole)); !sent.ok()) return sent;
      bytes = 0;
    }
    // A message may be empty.
    bytes += record.size() + 2;
    ListOf(batch).Add(std::move(record));
  }
  return stream.Send(std::move(batch));
}

absl::Status SendAnySize(v1::Batch batch, Stream& stream) {
  if (batch.ByteSizeLong() <= kPartBytes) return stream.Send(std::move(batch));
  if (batch.has_documents() || batch.has_messages()) return SendList(std::move(batch), stream);
  if (!batch.has_json() && !batch.has_csv()) return stream.Send(std::move(batch));
  const auto content = batch.has_csv() ? &v1::Batch::mutable_csv : &v1::Batch::mutable_json;
  const std::string text = std::exchange(*(batch.*content)(), "");
  return SendText(text, batch, content, stream);
}

}  // namespace

absl::Status Stream::SendJson(absl::string_view json, const std::string& table,
                              const std::string& source) {
  return SendText(json, EmptyBatch(table, source), &v1::Batch::mutable_json, *this);
}

absl::Status Stream::SendCsv(absl::string_view csv, const std::string& table,
                             const std::string& source) {
  return SendText(csv, EmptyBatch(table, source), &v1::Batch::mutable_csv, *this);
}

absl::Status Stream::SendPoll(std::vector<v1::Batch> inputs, v1::Checkpoint checkpoint) {
  std::ranges::stable_partition(inputs,
                                [](const v1::Batch& input) { return !input.name().empty(); });
  for (v1::Batch& input : inputs)
    if (absl::Status sent = SendAnySize(std::move(input), *this); !sent.ok()) return sent;
  return Checkpoint(std::move(checkpoint));
}

std::unique_ptr<Stream> Client::Open(v1::Job job, Handlers handlers,
                                     const CallOptions& options) const {
  return std::make_unique<GrpcStream>(connection_, std::move(job), std::move(handlers), options);
}

}  // namespace sluice::client
