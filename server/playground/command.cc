// `sluice playground`: serves the page in page/, and runs what it sends.

#include <iostream>
#include <map>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "playground/answers.h"
#include "playground/files.h"
#include "rpc/http_server.h"

namespace sluice {
namespace {

// With a charset, the library doesn't compress it, which is slow.
constexpr const char* kJson = "application/json; charset=utf-8";

// Another site's page can send requests here, and can point a name of its own at this address.
bool IsFromOurPage(const httplib::Request& request, const Address& address) {
  const std::string host = request.get_header_value("Host");
  if (host != address.ToString() && host != absl::StrCat("localhost:", address.port)) return false;
  return request.has_header("Origin") ? request.get_header_value("Origin") == "http://" + host
                                      : request.method == "GET";
}

// Cancels a page's run when the page starts another, so that slow runs don't pile up as one types.
class LatestRuns {
 public:
  std::stop_token Start(const std::string& page) {
    const std::scoped_lock lock(mutex_);
    std::stop_source& latest = runs_[page];
    std::exchange(latest, {}).request_stop();
    return latest.get_token();
  }

  void Finish(const std::string& page, const std::stop_token& run) {
    const std::scoped_lock lock(mutex_);
    if (!run.stop_requested()) runs_.erase(page);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::stop_source> runs_;
};

absl::Status Play(const PlaygroundOptions& options) {
  const StopSignals stop;
  ASSIGN_OR_RETURN(Address address, Address::Parse(options.listen));
  if (!address.is_local())
    return UsageError("the playground listens only on loopback, such as 127.0.0.1:8733");
  ASSIGN_OR_RETURN(const Connected connected, Connect({.embedded = options.embedded}));

  LatestRuns runs;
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
  routes.Get("/functions", [](const httplib::Request& /*request*/, httplib::Response& response) {
    response.set_content(playground::FunctionsAnswer(), kJson);
  });
  routes.Get("/.{0,200}", [](const httplib::Request& request, httplib::Response& response) {
    if (const std::optional<playground::File> file = playground::FindFile(request.path)) {
      response.set_content(file->text.data(), file->text.size(), file->media_type);
    } else {
      response.status = 404;
    }
  });
  routes.Post("/types", [](const httplib::Request& request, httplib::Response& response) {
    response.set_content(playground::TypesAnswer(request.body), kJson);
  });
  routes.Post("/check", [&](const httplib::Request& request, httplib::Response& response) {
    response.set_content(
        playground::CheckAnswer(request.body, connected.client, options.embedded.limits), kJson);
  });
  routes.Post("/run", [&](const httplib::Request& request, httplib::Response& response) {
    const std::string page = request.get_param_value("page");
    const client::CallOptions call{.timeout = options.timeout, .stop = runs.Start(page)};
    response.set_content(playground::RunAnswer(request.body, connected.client, call), kJson);
    runs.Finish(page, call.stop);
  });
  RETURN_IF_ERROR(http.Start(address));
  std::cerr << absl::StrCat("The playground is at http://", address.ToString(), "/\n");
  stop.Await();
  return absl::OkStatus();
}

}  // namespace

int PlaygroundCommand(const PlaygroundOptions& options) { return Conclude(Play(options)); }

}  // namespace sluice
