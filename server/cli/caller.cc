#include "cli/caller.h"

#include <optional>
#include <span>
#include <utility>

#include "base/status_macros.h"
#include "cli/connect.h"
#include "codec/codec.h"
#include "engine/catalogue/config_folder.h"
#include "engine/session/session.h"
#include "store/spill_file.h"

namespace sluice {
namespace {

v1::Checkpoint SavingCheckpoint() {
  v1::Checkpoint checkpoint;
  checkpoint.set_save(true);
  checkpoint.set_ends_csv(true);
  return checkpoint;
}

class RemoteCaller final : public Caller {
 public:
  explicit RemoteCaller(Connected connected) : connected_(std::move(connected)) {}

  absl::StatusOr<v1::CheckResponse> Check(const v1::Job& job) override {
    return connected_.client.Check(job);
  }

  absl::Status Open(v1::Job job, Handlers handlers) override {
    const auto on_batch = [take = handlers.on_batch](v1::Batch batch) {
      return take(Batch::FromProto(std::move(batch)));
    };
    const auto on_text = [take = handlers.on_batch](const v1::Batch& header,
                                                    std::span<const absl::string_view> text) {
      Batch batch = Batch::FromProto(header);
      batch.content.clear();
      for (const absl::string_view piece : text) batch.content.push_back({nullptr, piece});
      return take(batch);
    };
    const auto on_report = [this](v1::Report report) {
      report_ = std::move(report);
      return absl::OkStatus();
    };
    stream_ =
        connected_.client.Open(std::move(job), {on_batch, on_report, handlers.on_state, on_text});
    return absl::OkStatus();
  }

  absl::Status Resume(absl::string_view part) override { return stream_->Resume(part); }

  absl::Status Send(Batch batch) override {
    if (batch.content.size() != 1 || !CodecOf(batch.encoding).is_text)
      return stream_->Send(batch.ToProto());
    const SharedBytes text = std::exchange(batch.content, {}).front();
    return stream_->SendShared(batch.ToProto(), text.view, text.owner);
  }

  absl::StatusOr<bool> Idle() override {
    if (!stream_->ended()) return false;
    RETURN_IF_ERROR(stream_->Finish());
    return absl::AbortedError("the server ended the call before its input");
  }

  absl::StatusOr<v1::Report> Finish(bool saves) override {
    RETURN_IF_ERROR(saves ? stream_->Checkpoint(SavingCheckpoint()) : stream_->Flush(""));
    const absl::Status status = stream_->Finish();
    // Nothing follows the report. A server that is shutting down closes the connection right after
    // it, and gRPC may notice that before it reads the call's status.
    if (report_) return *report_;
    return status.ok() ? absl::AbortedError("the server ended the call without a report") : status;
  }

 private:
  const Connected connected_;
  std::optional<v1::Report> report_;
  std::unique_ptr<client::Stream> stream_;
};

class LocalCaller final : public Caller {
 public:
  explicit LocalCaller(const ServerOptions& options) : engine_(options.limits, options.threads) {
    engine_.folders().AllowReadingAnything();
  }
  ~LocalCaller() override { cancellation_.Cancel(); }

  absl::Status Load(const std::string& config) {
    RETURN_IF_ERROR(CheckSpillFolder(engine_.limits()));
    return config.empty() ? absl::OkStatus() : config_.emplace(config, engine_).Load();
  }

  absl::StatusOr<v1::CheckResponse> Check(const v1::Job& job) override {
    v1::CheckRequest request;
    *request.mutable_job() = job;
    return sluice::Check(engine_, request);
  }

  absl::Status Open(v1::Job job, Handlers handlers) override {
    handlers_ = std::move(handlers);
    session_.emplace(engine_, cancellation_, handlers_.on_batch);
    return Concluded(session_->Start(std::move(job)));
  }

  absl::Status Resume(absl::string_view part) override {
    return Concluded(session_->AddState(part));
  }

  absl::Status Send(Batch batch) override {
    RETURN_IF_ERROR(Concluded(session_->Add(batch)));
    for (uint64_t told = 0; session_->has_enough_work();) {
      RETURN_IF_ERROR(Concluded(session_->Advance()));
      const uint64_t offset = session_->file_offset().value_or(told);
      handlers_.on_progress(offset - std::exchange(told, offset));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<bool> Idle() override {
    const bool has_work = session_->has_work();
    RETURN_IF_ERROR(Concluded(has_work ? session_->Advance() : session_->Settle()));
    return has_work;
  }

  absl::StatusOr<v1::Report> Finish(bool saves) override {
    absl::StatusOr<v1::Report> report =
        saves ? session_->Checkpoint(SavingCheckpoint(), handlers_.on_state) : session_->Flush();
    RETURN_IF_ERROR(Concluded(report.status()));
    return report;
  }

 private:
  absl::Status Concluded(const absl::Status& status) {
    return status.ok() ? status : session_->ConcludeFailure(status, cancellation_);
  }

  Engine engine_;
  std::optional<ConfigFolder> config_;
  Cancellation cancellation_;
  Handlers handlers_;
  std::optional<Session> session_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Caller>> Caller::For(const Target& target) {
  if (!target.address.empty()) {
    ASSIGN_OR_RETURN(Connected connected, Connect(target));
    return std::make_unique<RemoteCaller>(std::move(connected));
  }
  auto local = std::make_unique<LocalCaller>(target.embedded);
  RETURN_IF_ERROR(local->Load(target.embedded.config));
  return local;
}

}  // namespace sluice
