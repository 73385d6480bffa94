// Reading HTTP headers, and the changes to them that go with transforming a body.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// A view of the headers or trailers of one request or response.
class Headers {
 public:
  explicit Headers(const ext_proc::HeaderMap& map) : map_(map) {}

  // The values of a header that is repeated are joined by commas, as HTTP defines.
  std::optional<std::string> Find(absl::string_view name) const;
  // Empty if it is absent.
  std::string Get(absl::string_view name) const { return Find(name).value_or(""); }
  // The same in lower case and without blanks around it, for values whose case means nothing.
  std::string Keyword(absl::string_view name) const;
  std::optional<uint64_t> Number(absl::string_view name) const;
  // The elements of a value that is a list. A comma in quotes separates none.
  std::vector<std::string> List(absl::string_view name) const;
  // In lower case.
  std::vector<std::string> Names() const;

  // Whether the sender speaks gRPC, whatever its messages are.
  bool is_grpc() const;

 private:
  const ext_proc::HeaderMap& map_;
};

void SetHeader(absl::string_view name, absl::string_view value, ext_proc::HeaderMutation& changes);

// Whether a `range` or `content-range`, as a Keyword(), counts something other than bytes. Such a
// range, like `items=20-39` or `20-39/100`, is a page of whole records.
bool IsRangeOfRecords(absl::string_view range);

// Removes what lets a request ask for only some bytes of a response, for a compressed one, or for a
// verdict on the original in its place.
void AskForWholePlainResponse(const Headers& request, ext_proc::HeaderMutation& changes);

// Removes the headers or trailers that describe a body as it came. They would be wrong for the new
// one, and a digest would let a client test its guesses at what was masked.
void ForgetOriginalBody(const Headers& headers, ext_proc::HeaderMutation& changes);

// Removes the text and the details of a gRPC error. They are its body, and can't be transformed.
void EmptyGrpcError(ext_proc::HeaderMutation& changes);

}  // namespace sluice::mesh
