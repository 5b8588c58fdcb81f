#pragma once

#include "gcx/host.h"

namespace dgcx::druntime {

// Serves the collector from g_runtime.
gcx::Host& druntime_host();

}  // namespace dgcx::druntime
