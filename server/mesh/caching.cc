#include "mesh/caching.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"

namespace sluice::mesh {
namespace {

std::string VaryWith(std::vector<std::string> names, const std::vector<std::string>& more) {
  for (const std::string& name : more) {
    const auto covers = [&](const std::string& own) {
      return own == "*" || absl::EqualsIgnoreCase(own, name);
    };
    if (std::ranges::none_of(names, covers)) names.push_back(absl::AsciiStrToLower(name));
  }
  return absl::StrJoin(names, ", ");
}

std::string PrivateCacheControl(std::vector<std::string> directives) {
  std::erase_if(directives, [](const std::string& directive) {
    const std::string name = absl::AsciiStrToLower(directive.substr(0, directive.find('=')));
    // With a value, `private` withholds only the headers that it lists.
    return name == "public" || name == "s-maxage" || name == "private";
  });
  directives.insert(directives.begin(), "private");
  return absl::StrJoin(directives, ", ");
}

// A shared cache that knows such a header ignores `cache-control`.
bool OverridesCacheControl(absl::string_view name) {
  return absl::EndsWith(name, "-cache-control") || name == "surrogate-control" ||
         name == "edge-control" || name == "x-accel-expires";
}

}  // namespace

void MarkAsPersonal(const Headers& response, const std::vector<std::string>& request_headers,
                    ext_proc::HeaderMutation& changes) {
  if (request_headers.empty()) return;
  SetHeader("vary", VaryWith(response.List("vary"), request_headers), changes);
  SetHeader("cache-control", PrivateCacheControl(response.List("cache-control")), changes);
  for (const std::string& name : response.Names()) {
    if (OverridesCacheControl(name)) changes.add_remove_headers(name);
  }
}

}  // namespace sluice::mesh
