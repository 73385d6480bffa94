#pragma once

#include "engine/catalogue/engine.h"
#include "rpc/admission.h"
#include "rpc/dispatcher.h"

namespace sluice {

// envoy.service.ext_proc.v3.ExternalProcessor, which carries the messages of a mesh::Exchange.
void AddExternalProcessor(Dispatcher& dispatcher, Engine& engine, Admission& admission);

}  // namespace sluice
