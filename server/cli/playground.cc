// `sluice playground`: serves the page in playground/, and runs what it sends.

#include <google/protobuf/util/json_util.h>

#include <array>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "rpc/http_server.h"

namespace sluice {
namespace {

namespace json = google::protobuf::util;

struct Asset {
  const char* path;
  const char* type;
  const char* text;
};

// clang-format off
constexpr auto kAssets = std::to_array<Asset>({
    {"/", "text/html",
#include "index.html.inc"
    }, {"/page.css", "text/css",
#include "page.css.inc"
    }, {"/page.js", "text/javascript",
#include "page.js.inc"
    }, {"/examples/orders/pipeline", "text/plain",
#include "orders/pipeline.yaml.inc"
    }, {"/examples/orders/input", "text/plain",
#include "orders/orders.jsonl.inc"
    }, {"/examples/orders/customers", "text/plain",
#include "orders/customers.jsonl.inc"
    }, {"/examples/crm/pipeline", "text/plain",
#include "crm/pipeline.yaml.inc"
    }, {"/examples/crm/input", "text/plain",
#include "crm/contacts.jsonl.inc"
    }, {"/examples/forecast/pipeline", "text/plain",
#include "forecast/pipeline.yaml.inc"
    }, {"/examples/forecast/input", "text/plain",
#include "forecast/response.json.inc"
    }});
// clang-format on

// Another site's page can send requests here, and can point a name of its own at this address.
bool IsFromOurPage(const httplib::Request& request, const Address& address) {
  const std::string host = request.get_header_value("Host");
  if (host != address.ToString() && host != absl::StrCat("localhost:", address.port)) return false;
  return request.has_header("Origin") ? request.get_header_value("Origin") == "http://" + host
                                      : request.method == "GET";
}

std::string ToJson(const google::protobuf::Message& message) {
  std::string text;
  json::JsonPrintOptions style;
  style.always_print_primitive_fields = true;
  return json::MessageToJsonString(message, &text, style).ok() ? text : "null";
}

// The body is a TransformRequest. The answer has the `plan`, and the `response` or the `problem`.
std::string Answer(const std::string& body, const client::Client& client) {
  v1::TransformRequest request;
  if (!json::JsonStringToMessage(body, &request).ok())
    return R"({"problem": {"message": "the request is malformed"}})";
  const client::CallOptions options{.timeout = absl::Seconds(10)};
  const v1::CheckResponse plan = client.Check(request.job(), options).value_or(v1::CheckResponse());
  const absl::StatusOr<v1::TransformResponse> response = client.Transform(request, options);
  if (response.ok())
    return absl::StrCat(R"({"plan":)", ToJson(plan), R"(,"response":)", ToJson(*response), "}");
  const v1::Problem problem =
      client::ProblemOf(response.status()).value_or(ToProto(ProblemOf(response.status())));
  return absl::StrCat(R"({"plan":)", ToJson(plan), R"(,"problem":)", ToJson(problem), "}");
}

absl::Status Play(const PlaygroundOptions& options) {
  const StopSignals stop;
  ASSIGN_OR_RETURN(Address address, Address::Parse(options.listen));
  if (!address.is_local())
    return UsageError("the playground listens only on loopback, such as 127.0.0.1:8733");
  ASSIGN_OR_RETURN(const Connected connected, Connect({.embedded = options.embedded}));

  HttpServer http;
  httplib::Server& routes = http.routes();
  routes.set_payload_max_length(options.embedded.limits.MaxMessage());
  routes.set_default_headers(
      {{"Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  routes.set_pre_routing_handler([&](const httplib::Request& request, httplib::Response& response) {
    if (IsFromOurPage(request, address)) return httplib::Server::HandlerResponse::Unhandled;
    response.status = 403;
    return httplib::Server::HandlerResponse::Handled;
  });
  for (const Asset& asset : kAssets) {
    routes.Get(asset.path, [&](const httplib::Request& /*request*/, httplib::Response& response) {
      response.set_content(asset.text, absl::StrCat(asset.type, "; charset=utf-8"));
    });
  }
  routes.Post("/run", [&](const httplib::Request& request, httplib::Response& response) {
    // With a charset, the library doesn't compress it, which is slow.
    response.set_content(Answer(request.body, connected.client), "application/json; charset=utf-8");
  });
  RETURN_IF_ERROR(http.Start(address));
  std::cerr << absl::StrCat("The playground is at http://", address.ToString(), "/\n");
  stop.Await();
  return absl::OkStatus();
}

}  // namespace

int PlaygroundCommand(const PlaygroundOptions& options) { return Conclude(Play(options)); }

}  // namespace sluice
