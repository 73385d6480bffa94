#include "mesh/refusal.h"

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "base/wording.h"
#include "engine/output/failure_notes.h"
#include "mesh/headers.h"
#include "record/json/json_text.h"

namespace sluice::mesh {
namespace {

// What a decoder calls itself in a Problem.
constexpr const char* kInputStep = "input";

struct Verdict {
  int http_status;
  const char* title;
  absl::StatusCode grpc_status;
  const char* summary;

  // Only then does the client learn more than the summary.
  bool blames_client() const { return http_status < 500; }
};

Verdict Judge(Direction direction, const Problem& problem) {
  using enum absl::StatusCode;
  // Not UNAVAILABLE, which invites a gRPC client to repeat a call that has taken effect.
  if (direction == Direction::kResponse)
    return {502, "Bad Gateway", kInternal, "the response could not be transformed"};
  switch (problem.kind) {
    case ProblemKind::kInput:
      return {400, "Bad Request", kInvalidArgument, "the request's body is malformed"};
    case ProblemKind::kRecord:
    case ProblemKind::kCheck:
      return {422, "Unprocessable Content", kInvalidArgument, "the request is not valid"};
    case ProblemKind::kLimit:
      if (problem.step == kInputStep)
        return {400, "Bad Request", kResourceExhausted, "the request's body is too large"};
      return {503, "Service Unavailable", kResourceExhausted, "the request met a server's limit"};
    default:
      return {500, "Internal Server Error", kInternal, "the request could not be transformed"};
  }
}

// Only a decoder is sure to quote nothing but the body. A step may quote a table, a parameter or
// its own expression, and any of them may be a secret.
bool IsFromDecoder(const Problem& problem) {
  return problem.kind == ProblemKind::kInput && problem.step == kInputStep;
}

std::string Detail(const Verdict& verdict, const absl::Status& failure, bool may_quote_body) {
  if (!verdict.blames_client()) return verdict.summary;
  if (may_quote_body && IsFromDecoder(ProblemOf(failure))) return std::string(failure.message());
  if (const absl::string_view message = MessageWithoutRecords(failure); !message.empty())
    return std::string(message);
  const std::vector<std::string> reasons = ReasonsOf(failure);
  return absl::StrCat(verdict.summary, reasons.empty() ? "" : ": it fails ", CodeList(reasons));
}

// As RFC 9457 has it, with members of Sluice's own for the place and the reasons.
std::string ProblemJson(const Verdict& verdict, const absl::Status& failure,
                        absl::string_view detail) {
  std::string json = absl::StrCat(R"({"title":)", QuoteJson(verdict.title), R"(,"status":)",
                                  verdict.http_status, R"(,"detail":)", QuoteJson(detail));
  if (!verdict.blames_client()) return json + "}";
  const Problem problem = ProblemOf(failure);
  if (!problem.step.empty()) absl::StrAppend(&json, R"(,"step":)", QuoteJson(problem.step));
  if (problem.position > 0) absl::StrAppend(&json, R"(,"position":)", problem.position);
  if (std::vector<std::string> reasons = ReasonsOf(failure); !reasons.empty()) {
    for (std::string& reason : reasons) reason = QuoteJson(reason);
    absl::StrAppend(&json, R"(,"reasons":[)", absl::StrJoin(reasons, ","), "]");
  }
  return json + "}";
}

}  // namespace

absl::Status Malformed(std::string message) {
  return QuotingNoRecord(Failure(ProblemKind::kInput, std::move(message)));
}

absl::Status Oversized(absl::string_view message) {
  return Failure({ProblemKind::kLimit, std::string(message), kInputStep});
}

absl::Status Misconfigured(std::string message) {
  return QuotingNoRecord(Failure(ProblemKind::kPipeline, std::move(message)));
}

absl::Status NowhereToGo(absl::string_view named_output) {
  return Misconfigured(absl::StrCat("the pipeline has the named output ", Code(named_output),
                                    ", whose records have nowhere to go in an HTTP body"));
}

ext_proc::ImmediateResponse Refusal(Direction direction, const absl::Status& failure,
                                    bool client_speaks_grpc) {
  const Verdict verdict = Judge(direction, ProblemOf(failure));
  ext_proc::ImmediateResponse refusal;
  refusal.mutable_status()->set_code(verdict.http_status);
  refusal.set_details(absl::StrCat("sluice_refused_", NameOf(direction)));
  if (client_speaks_grpc) {
    refusal.mutable_grpc_status()->set_status(static_cast<uint32_t>(verdict.grpc_status));
    // It becomes a header, and headers get logged.
    refusal.set_body(Detail(verdict, failure, /*may_quote_body=*/false));
  } else {
    SetHeader("content-type", "application/problem+json", *refusal.mutable_headers());
    refusal.set_body(
        ProblemJson(verdict, failure, Detail(verdict, failure, /*may_quote_body=*/true)));
  }
  return refusal;
}

}  // namespace sluice::mesh
