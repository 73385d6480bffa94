#include "mesh/headers.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace sluice::mesh {

std::optional<std::string> Headers::Find(absl::string_view name) const {
  std::optional<std::string> joined;
  for (const ext_proc::HeaderValue& header : map_.headers()) {
    if (!absl::EqualsIgnoreCase(header.key(), name)) continue;
    const std::string& value = header.raw_value().empty() ? header.value() : header.raw_value();
    if (joined) {
      absl::StrAppend(&*joined, ",", value);
    } else {
      joined = value;
    }
  }
  return joined;
}

std::string Headers::Keyword(absl::string_view name) const {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(Get(name)));
}

std::optional<uint64_t> Headers::Number(absl::string_view name) const {
  uint64_t number = 0;
  return absl::SimpleAtoi(Get(name), &number) ? std::optional(number) : std::nullopt;
}

std::vector<std::string> Headers::List(absl::string_view name) const {
  std::vector<std::string> elements(1);
  bool is_quoted = false;
  bool is_escaped = false;
  for (const char c : Get(name)) {
    if (c == ',' && !is_quoted) {
      elements.emplace_back();
      continue;
    }
    elements.back() += c;
    if (std::exchange(is_escaped, false)) continue;
    is_escaped = is_quoted && c == '\\';
    if (c == '"') is_quoted = !is_quoted;
  }
  for (std::string& element : elements) absl::StripAsciiWhitespace(&element);
  std::erase(elements, "");
  return elements;
}

std::vector<std::string> Headers::Names() const {
  std::vector<std::string> names;
  for (const ext_proc::HeaderValue& header : map_.headers())
    names.push_back(absl::AsciiStrToLower(header.key()));
  return names;
}

bool Headers::is_grpc() const {
  return absl::StartsWith(Keyword("content-type"), "application/grpc");
}

void SetHeader(absl::string_view name, absl::string_view value, ext_proc::HeaderMutation& changes) {
  ext_proc::HeaderValueOption& option = *changes.add_set_headers();
  option.mutable_header()->set_key(std::string(name));
  option.mutable_header()->set_raw_value(std::string(value));
  option.set_append_action(ext_proc::HeaderValueOption::OVERWRITE_IF_EXISTS_OR_ADD);
}

bool IsRangeOfRecords(absl::string_view range) {
  const bool is_range = range.find_first_of("=-/") != absl::string_view::npos;
  return is_range && !absl::StrContains(range, "bytes");
}

// Envoy can be told to hide headers from its processor, so those that could leak are removed
// whether or not they were seen.

void AskForWholePlainResponse(const Headers& request, ext_proc::HeaderMutation& changes) {
  if (!IsRangeOfRecords(request.Keyword("range"))) changes.add_remove_headers("range");
  for (const char* name : {"if-range", "accept-encoding", "grpc-accept-encoding"})
    changes.add_remove_headers(name);
  // A 304 would keep an untransformed copy alive in a cache, and would confirm a guess at the
  // original's digest. A write keeps its conditions, since they guard the service's data.
  const std::string method = request.Get(":method");
  if (method != "GET" && method != "HEAD") return;
  for (const char* name : {"if-none-match", "if-match", "if-modified-since"})
    changes.add_remove_headers(name);
}

void ForgetOriginalBody(const Headers& headers, ext_proc::HeaderMutation& changes) {
  for (const char* name : {"etag", "digest", "content-digest", "repr-digest", "content-md5"})
    changes.add_remove_headers(name);
  for (const char* name : {"content-encoding", "grpc-encoding", "accept-ranges"}) {
    if (headers.Find(name)) changes.add_remove_headers(name);
  }
  if (headers.Number("content-length") > 0) changes.add_remove_headers("content-length");
}

void EmptyGrpcError(ext_proc::HeaderMutation& changes) {
  for (const char* name : {"grpc-message", "grpc-status-details-bin"})
    changes.add_remove_headers(name);
}

}  // namespace sluice::mesh
