#include "rpc/admission.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/problem.h"
#include "base/wording.h"
#include "engine/output/failure_notes.h"
#include "sluice/v1/problem.pb.h"

namespace sluice {
namespace {

// What a call holds while it is idle: its state in gRPC, and its session.
constexpr size_t kCallBytes = 64 * kKiB;

}  // namespace

Admission::Admission(Engine& engine, const Tokens& tokens, Metrics* metrics, bool logs_failures)
    : engine_(engine),
      tokens_(tokens),
      metrics_(metrics),
      logs_failures_(logs_failures),
      places_(engine.limits().max_calls) {}

absl::Status Admission::Admit(const ServerCall& call) {
  if (!tokens_.Admit(call.Header("authorization"))) {
    return absl::UnauthenticatedError(
        "the call needs the server's token, as `authorization: Bearer TOKEN`");
  }
  if (!places_.TryTake(1)) {
    return Failure(ProblemKind::kLimit, absl::StrCat("the server already has --max-calls (",
                                                     places_.limit(), ") calls"));
  }
  if (engine_.memory().TryTake(kCallBytes)) return absl::OkStatus();
  places_.Release(1);
  return OutOfMemory(engine_.memory());
}

bool Admission::Begin(const char* method, ServerCall& call, std::shared_ptr<const Notes> notes) {
  const absl::Time start = absl::Now();
  if (metrics_ != nullptr) metrics_->StartCall();
  if (absl::Status refusal = Admit(call); !refusal.ok()) {
    Conclude(method, call, refusal, {}, start);
    call.Refuse(std::move(refusal));
    return false;
  }
  ++open_calls_;
  call.Observe(
      {.on_closing = [this] { places_.Release(1); },
       .on_closed =
           [this, method, &call, notes = std::move(notes), start](const absl::Status& status) {
             engine_.memory().Release(kCallBytes);
             Conclude(method, call, status, notes == nullptr ? Notes() : *notes, start);
             --open_calls_;
           }});
  return true;
}

void Admission::CountDataSet(const v1::Report& report, const v1::Report& earlier) const {
  if (metrics_ != nullptr) metrics_->CountDataSet(report, earlier);
}

void Admission::Conclude(const char* method, const ServerCall& call,
                         const absl::Status& call_status, const Notes& notes,
                         absl::Time start) const {
  const absl::Status status = notes.status.value_or(call_status);
  if (metrics_ != nullptr) metrics_->EndCall(method, status.code(), absl::Now() - start);
  if (status.ok() || !logs_failures_) return;
  const Problem problem = ProblemOf(status);
  const auto number = [](auto value) { return value > 0 ? absl::StrCat(value) : ""; };
  const auto id = [&](absl::string_view noted, const char* header) {
    return Printable(Shorten(noted.empty() ? call.Header(header) : noted, 128));
  };
  LogFields fields = {
      {"method", method},
      {"code", absl::StatusCodeToString(status.code())},
      {"kind",
       problem.kind == ProblemKind::kNone ? "" : v1::ProblemKind_Name(ToProto(problem).kind())},
      {"step", problem.step},
      {"position", number(problem.position)},
      {"line", number(problem.line)},
      {"error", std::string(MessageWithoutRecords(status))},
      {"traceparent", id(notes.traceparent, "traceparent")},
      {"request_id", id(notes.request_id, "x-request-id")}};
  fields.insert(fields.end(), notes.more.begin(), notes.more.end());
  Log(absl::IsInternal(status) ? "error" : "warning", "a call failed", fields);
}

}  // namespace sluice
