#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "base/cancellation.h"
#include "engine/catalogue/engine.h"
#include "mesh/body_transform.h"
#include "mesh/headers.h"
#include "mesh/protocol.h"
#include "mesh/refusal.h"
#include "mesh/replies.h"
#include "mesh/route.h"

namespace sluice::mesh {

// One HTTP request and its response, as Envoy shows them to its external processor. It knows no
// transport. Used by one thread at a time.
//
// A body that can't be transformed is no failure of the call: Envoy is told what to send in its
// place. When a method does fail, the call must end with that error. It may end well only once the
// exchange is over or Envoy has ended it, because Envoy then passes on whatever it still has,
// untransformed.
class Exchange {
 public:
  // For the log and the metrics. It holds nothing of a record, but for the failure's message.
  struct Summary {
    // Why a body was refused or emptied, and which. OK if none was.
    absl::Status failure;
    std::string body;
    std::string pipeline;
    // From the request's headers.
    std::string traceparent;
    std::string request_id;
  };

  // `on_report` gets the report of each body that was transformed. It sets `cancellation` itself
  // when a body fails, to stop the tasks that help it.
  Exchange(Engine& engine, Route route, Cancellation& cancellation, Sender send,
           std::function<void(const v1::Report&)> on_report);

  absl::Status Take(FromEnvoy next);
  // Runs all that is queued, before a wait for Envoy.
  absl::Status Settle();

  // Whether a body that is to be transformed has been announced, and has not been dealt with.
  bool has_open_body() const;
  // Whether both bodies have been dealt with to their very ends.
  bool is_over() const;
  const Summary& summary() const { return summary_; }

 private:
  // The request or the response.
  struct Leg {
    enum class Phase : uint8_t { kAwaitsHeaders, kInBody, kAwaitsTrailers, kEnded };

    bool is_streamed() const { return mode == ext_proc::FULL_DUPLEX_STREAMED; }

    const Direction direction;
    const bool is_transformed;
    const Replies replies;
    ext_proc::BodySendMode mode = ext_proc::NONE;
    Phase phase = Phase::kAwaitsHeaders;
    // Those that Envoy has not been sent yet.
    ext_proc::HeaderMutation header_changes;

    // The rest is for a body that is transformed.

    // A response that isn't 2xx keeps its status when it fails, and loses only its body.
    bool keeps_status = false;
    bool is_grpc = false;
    bool had_length = false;
    // An empty body is refused. Such a leg counts as having content from the start.
    bool needs_content = false;
    bool has_content = false;
    // It has no effect unless the body has content.
    absl::Status failure;
    // Set while the body is open and has not failed.
    std::optional<BodyTransform> transform;
  };

  Leg NewLeg(Direction direction) const;
  absl::Status ReadModes(const ext_proc::ProcessingRequest& first);
  void ReadRequest(const Headers& headers);

  absl::Status TakeHeaders(Leg& leg, const ext_proc::HttpHeaders& message);
  absl::Status TakeBody(Leg& leg, Pieces pieces, bool ends_stream);
  absl::Status TakeTrailers(Leg& leg, const Headers& trailers);

  absl::Status OpenBody(Leg& leg, const Headers& headers, const Snapshot& snapshot);
  absl::Status StartTransform(Leg& leg, const Headers& headers, const Snapshot& snapshot);
  absl::Status CloseBody(Leg& leg, Pieces last, bool ends_stream);
  static absl::Status SendBody(Leg& leg, Pieces body, bool ends_stream);
  absl::Status RefuseEmptyBody(Leg& leg);
  // Acts on the leg's failure, if it has one. Unless it keeps its status, that ends the exchange.
  absl::Status ActOnFailure(Leg& leg);

  Engine& engine_;
  Route route_;
  Cancellation& cancellation_;
  const Sender send_;
  const std::function<void(const v1::Report&)> on_report_;
  Leg request_ = NewLeg(Direction::kRequest);
  Leg response_ = NewLeg(Direction::kResponse);
  bool client_speaks_grpc_ = false;
  bool has_modes_ = false;
  bool is_refused_ = false;
  Summary summary_;
};

}  // namespace sluice::mesh
