#include "mesh/route.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "mesh/message_type.h"
#include "mesh/refusal.h"

namespace sluice::mesh {
namespace {

const Plan* FindPlan(const std::string& name, const Snapshot& snapshot) {
  const auto found = snapshot.pipelines.find(name);
  return found == snapshot.pipelines.end() ? nullptr : found->second.value.get();
}

// The parameter's name as the pipeline spells it, or null.
const std::string* FindParam(absl::string_view name, const Plan& plan) {
  const auto found = std::ranges::find_if(
      plan.params, [&](const std::string& own) { return absl::EqualsIgnoreCase(own, name); });
  return found == plan.params.end() ? nullptr : &*found;
}

}  // namespace

absl::StatusOr<Route> Route::FromMetadata(const Metadata& metadata) {
  Route route;
  for (const auto& [key, value] : metadata) {
    // With no dash, so that `sluice_response` is refused and not ignored.
    if (!absl::StartsWith(key, "sluice")) continue;
    if (value.empty() || std::ranges::count(metadata, key, &Metadata::value_type::first) > 1)
      return Misconfigured(absl::StrCat("the metadata ", Code(key), " needs exactly one value"));
    RETURN_IF_ERROR(route.Set(key, value));
  }
  if (!route.Transforms(Direction::kRequest) && !route.Transforms(Direction::kResponse)) {
    return Misconfigured(
        "the call names no pipeline; put `sluice-request` or `sluice-response` in the gRPC "
        "metadata of Envoy's filter or route, or disable the filter on that route");
  }
  return route;
}

absl::Status Route::Set(absl::string_view key, absl::string_view value) {
  if (key == "sluice-request") {
    request_pipeline_ = std::string(value);
  } else if (key == "sluice-response") {
    response_pipeline_ = std::string(value);
  } else if (absl::ConsumePrefix(&key, "sluice-param-")) {
    params_.push_back({std::string(key), std::string(value)});
  } else {
    // To ignore a slip would be to let bodies through.
    return Misconfigured(absl::StrCat(
        "the metadata ", Code(key), " is unknown",
        Alternatives(key, {"sluice-request", "sluice-response", "sluice-param-NAME"})));
  }
  return absl::OkStatus();
}

void Route::ReadRequest(const Headers& request) {
  path_ = request.Get(":path");
  for (Param& param : params_) param.value = request.Find(param.header);
  has_read_request_ = true;
}

absl::StatusOr<Route::Task> Route::TaskFor(Direction direction, const Headers& headers,
                                           const Snapshot& snapshot) const {
  const std::string& name = pipeline(direction);
  const Plan* plan = FindPlan(name, snapshot);
  if (plan == nullptr)
    return Failure(ProblemKind::kNotFound, absl::StrCat("the server has no pipeline ", Code(name)));
  if (plan->outputs.size() > 1) return NowhereToGo(plan->outputs[1]);

  Task task;
  task.job.set_name(name);
  for (const Param& param : params_) {
    if (!has_read_request_)
      return Misconfigured("parameters need the request's headers, which Envoy didn't send");
    if (!MayDeclare(Direction::kRequest, param, snapshot) &&
        !MayDeclare(Direction::kResponse, param, snapshot)) {
      return Misconfigured(absl::StrCat("no pipeline of the route declares the parameter ",
                                        Code(param.name), Alternatives(param.name, plan->params)));
    }
    RETURN_IF_ERROR(Give(param, *plan, task.job));
  }

  ASSIGN_OR_RETURN(task.body_type, BodyType::Of(headers));
  const std::string& message_type = plan->pipeline.types().input();
  if (task.body_type.format != BodyType::Format::kGrpc) {
    // Protobuf's JSON spells names and values in ways that the steps don't expect.
    if (message_type.empty()) return task;
    return Malformed("the body is JSON, but a pipeline with `types.input` takes only gRPC");
  }
  if (message_type.empty())
    return Malformed("the body is gRPC, and the pipeline has no `types.input`");
  RETURN_IF_ERROR(CheckMessageType(path_, direction, message_type, snapshot.types.get()));
  // So that a reload can't change the type that was checked.
  task.job.mutable_types()->set_input(message_type);
  return task;
}

std::vector<std::string> Route::HeadersThatShapeResponse(const Snapshot& snapshot) const {
  std::vector<std::string> headers;
  for (const Param& param : params_) {
    if (!absl::StartsWith(param.header, ":") && MayDeclare(Direction::kResponse, param, snapshot))
      headers.push_back(param.header);
  }
  return headers;
}

bool Route::MayDeclare(Direction direction, const Param& param, const Snapshot& snapshot) const {
  const Plan* plan = FindPlan(pipeline(direction), snapshot);
  // One that is unknown fails by itself.
  return plan == nullptr ? Transforms(direction) : FindParam(param.name, *plan) != nullptr;
}

absl::Status Route::Give(const Param& param, const Plan& plan, v1::Job& job) {
  const std::string* name = FindParam(param.name, plan);
  if (name == nullptr) return absl::OkStatus();
  if (!param.value) {
    if (std::ranges::count(plan.pipeline.required_params(), *name) == 0) return absl::OkStatus();
    return Malformed(absl::StrCat("the request needs the header ", Code(param.header)));
  }
  if (FindInvalidUtf8(*param.value) != absl::string_view::npos)
    return Malformed(absl::StrCat("the header ", Code(param.header), " is not UTF-8"));
  v1::NamedValue& given = *job.mutable_params()->add_fields();
  given.set_name(*name);
  given.mutable_value()->set_string_value(*param.value);
  return absl::OkStatus();
}

}  // namespace sluice::mesh
