#pragma once

namespace sluice {

class Dispatcher;

// Adds gRPC's reflection service, v1 and v1alpha, which describes the dispatcher's services. It
// needs no token, and takes no place among the calls.
void AddReflection(Dispatcher& dispatcher);

}  // namespace sluice
