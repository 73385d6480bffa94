#include "mesh/message_type.h"

#include <google/protobuf/descriptor.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "mesh/refusal.h"

namespace sluice::mesh {
namespace {

// Only `/SERVICE/METHOD` counts, because servers disagree on what another spelling means.
const google::protobuf::MethodDescriptor* FindMethod(absl::string_view path, const TypeSet* types) {
  const std::vector<std::string> parts = absl::StrSplit(path, absl::MaxSplits('/', 2));
  if (types == nullptr || parts.size() != 3 || !parts[0].empty()) return nullptr;
  const google::protobuf::ServiceDescriptor* service = types->pool().FindServiceByName(parts[1]);
  return service == nullptr ? nullptr : service->FindMethodByName(parts[2]);
}

// A query may hold a client's data, which must stay out of the log.
std::string WithoutQuery(absl::string_view path) {
  const size_t query = path.find('?');
  return absl::StrCat(path.substr(0, query), query == absl::string_view::npos ? "" : "?…");
}

}  // namespace

absl::Status CheckMessageType(absl::string_view path, Direction direction,
                              absl::string_view expected, const TypeSet* types) {
  if (path.empty()) {
    return Misconfigured(
        "a gRPC body needs the request's `:path`, which Envoy didn't send; is "
        "`request_header_mode` SEND?");
  }
  const google::protobuf::MethodDescriptor* method = FindMethod(path, types);
  if (method == nullptr) {
    return Misconfigured(
        absl::StrCat("no service in types/ has the method ", Code(WithoutQuery(path)),
                     ", so the type of its messages is unknown; declare it there"));
  }
  const std::string& sent =
      (direction == Direction::kRequest ? method->input_type() : method->output_type())
          ->full_name();
  if (sent == absl::StripPrefix(expected, ".")) return absl::OkStatus();
  return Misconfigured(absl::StrCat("the ", NameOf(direction), " of ", Code(path), " is ",
                                    Code(sent), ", but the pipeline's `types.input` is ",
                                    Code(expected),
                                    "; give the method a route and a pipeline of its own"));
}

}  // namespace sluice::mesh
