#include "mesh/replies.h"

#include <cstddef>
#include <utility>

#include "base/limits.h"
#include "base/status_macros.h"

namespace sluice::mesh {

absl::Status Replies::ToHeaders(ext_proc::HeaderMutation changes) const {
  ToEnvoy reply;
  auto& part = is_request_ ? *reply.message.mutable_request_headers()
                           : *reply.message.mutable_response_headers();
  *part.mutable_response()->mutable_header_mutation() = std::move(changes);
  return send_(reply);
}

absl::Status Replies::ToTrailers(ext_proc::HeaderMutation changes) const {
  ToEnvoy reply;
  auto& part = is_request_ ? *reply.message.mutable_request_trailers()
                           : *reply.message.mutable_response_trailers();
  *part.mutable_header_mutation() = std::move(changes);
  return send_(reply);
}

ext_proc::CommonResponse& Replies::BodyPart(ToEnvoy& reply) const {
  auto& part =
      is_request_ ? *reply.message.mutable_request_body() : *reply.message.mutable_response_body();
  return *part.mutable_response();
}

absl::Status Replies::ReplaceBody(Pieces body, ext_proc::HeaderMutation changes) const {
  ToEnvoy reply{.body = std::move(body)};
  ext_proc::CommonResponse& part = BodyPart(reply);
  *part.mutable_header_mutation() = std::move(changes);
  // Without this, an empty body would leave the old one in place.
  part.mutable_body_mutation()->set_body("");
  return send_(reply);
}

absl::Status Replies::StreamBody(const Pieces& body, bool ends_stream) const {
  // What Envoy's documentation advises.
  constexpr size_t kChunkBytes = 64 * kKiB;
  ToEnvoy reply;
  auto& chunk = *BodyPart(reply).mutable_body_mutation()->mutable_streamed_response();
  size_t room = kChunkBytes;
  for (const SharedBytes& piece : body) {
    for (absl::string_view rest = piece.view; !rest.empty();) {
      if (room == 0) {
        RETURN_IF_ERROR(send_(reply));
        reply.body.clear();
        room = kChunkBytes;
      }
      const absl::string_view part = rest.substr(0, room);
      reply.body.push_back({piece.owner, part});
      rest.remove_prefix(part.size());
      room -= part.size();
    }
  }
  chunk.set_end_of_stream(ends_stream);
  return ends_stream || !reply.body.empty() ? send_(reply) : absl::OkStatus();
}

}  // namespace sluice::mesh
