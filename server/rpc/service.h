#pragma once

#include "engine/catalogue/engine.h"
#include "rpc/admission.h"
#include "rpc/dispatcher.h"

namespace sluice {

// sluice.v1.TransformService. Its calls run on the engine's workers.
void AddTransformService(Dispatcher& dispatcher, Engine& engine, Admission& admission);

}  // namespace sluice
