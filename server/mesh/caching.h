#pragma once

#include <string>
#include <vector>

#include "mesh/headers.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// Keeps caches from giving one client a response that was made for another's `request_headers`.
// `Vary` is not enough: an earlier filter may have set them, where no cache in front of Envoy sees
// it. So the response also becomes private. Does nothing if there are none.
void MarkAsPersonal(const Headers& response, const std::vector<std::string>& request_headers,
                    ext_proc::HeaderMutation& changes);

}  // namespace sluice::mesh
