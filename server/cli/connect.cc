#include "cli/connect.h"

#include <iostream>
#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "cli/files.h"
#include "pipeline/source.h"

namespace sluice {

absl::StatusOr<Connected> Connect(const Target& target) {
  if (!target.client.address.empty()) return Connected{nullptr, client::Client(target.client)};
  ServerOptions options = target.embedded;
  // Its reader is a pager or a pipe, which may take its time.
  options.limits.stall_timeout = absl::InfiniteDuration();
  ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Server::Start(options));
  const client::Client client(server->InProcessChannel());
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
  std::cerr << (starts_with_place ? "" : "sluice: ")
            << (status.code() == absl::StatusCode::kUnavailable && !remote ? "unavailable: " : "")
            << status.message() << "\n";
  return kind == ProblemKind::kPipeline || kind == ProblemKind::kNotFound ? kExitUsage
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
