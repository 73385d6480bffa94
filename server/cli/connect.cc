#include "cli/connect.h"

#include <iostream>
#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "cli/files.h"
#include "cli/ledger.h"
#include "engine/exec/last_lines.h"
#include "pipeline/source.h"

namespace sluice {

absl::StatusOr<Connected> Connect(const Target& target) {
  if (!target.address.empty()) {
    const auto read = [](const std::string& path) {
      return path.empty() ? std::string() : ReadFile(path);
    };
    client::Options options{.address = target.address, .log_warning = nullptr};
    ASSIGN_OR_RETURN(const std::string tokens, read(target.token_file));
    if (const std::vector<std::string> listed = TokensIn(tokens); !listed.empty())
      options.token = listed.front();
    if (target.tls_cert.empty() != target.tls_key.empty())
      return UsageError("--tls-client-cert and --tls-client-key go together");
    if (target.tls || !(target.tls_ca + target.tls_cert).empty()) {
      ASSIGN_OR_RETURN(options.tls.emplace().ca, read(target.tls_ca));
      ASSIGN_OR_RETURN(options.tls->cert, read(target.tls_cert));
      ASSIGN_OR_RETURN(options.tls->key, read(target.tls_key));
    }
    return Connected{nullptr, client::Client(options)};
  }
  ServerOptions options = target.embedded;
  // Its reader is a pager or a pipe, which may take its time.
  options.limits.stall_timeout = absl::InfiniteDuration();
  ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(options));
  const client::Client client(server->InProcessChannel(), /*log_warning=*/nullptr);
  return Connected{std::move(server), client};
}

absl::StatusOr<v1::Job> JobFromFile(const std::string& path, const Limits& limits) {
  v1::Job job;
  std::string& text = *job.mutable_source();
  ASSIGN_OR_RETURN(text, ReadFile(path, limits.max_pipeline + 1));
  if (text.size() > limits.max_pipeline) return PipelineTooLarge(limits);
  // Protobuf would refuse it without a place.
  if (FindInvalidUtf8(text) != std::string::npos) {
    const Source source(path, text);
    return source.FailureAt(FindInvalidUtf8(source.text()),
                            "the text is not UTF-8; save it as UTF-8");
  }
  job.set_origin(Printable(path));
  return job;
}

StopSignals::StopSignals() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

void StopSignals::Await() const {
  int signal = 0;
  sigwait(&signals_, &signal);
}

absl::Status UsageError(std::string message) {
  return Failure(ProblemKind::kPipeline, std::move(message));
}

int Conclude(const absl::Status& status) {
  if (status.ok()) return 0;
  const std::optional<v1::Problem> remote = client::ProblemOf(status);
  const Problem local = ProblemOf(status);
  const ProblemKind kind = remote ? static_cast<ProblemKind>(remote->kind()) : local.kind;
  const bool starts_with_place =
      kind == ProblemKind::kPipeline && (remote ? remote->line() : local.line) > 0;
  std::cerr << FormatLastLines(remote ? *remote : ProblemForCaller(status));
  std::cerr << (starts_with_place ? "" : "sluice: ")
            << (status.code() == absl::StatusCode::kUnavailable && !remote ? "unavailable: " : "")
            << status.message() << "\n";
  return kind == ProblemKind::kPipeline ||
                 (kind == ProblemKind::kNone && absl::IsInvalidArgument(status)) ||
                 kind == ProblemKind::kNotFound
             ? kExitUsage
             : kExitFailure;
}

int Conclude(const v1::CheckResponse& checked) {
  int code = 0;
  for (const v1::Problem& problem : checked.problems()) {
    code = Conclude(Failure({.kind = static_cast<ProblemKind>(problem.kind()),
                             .message = problem.message(),
                             .line = problem.line()}));
  }
  return code;
}

}  // namespace sluice
