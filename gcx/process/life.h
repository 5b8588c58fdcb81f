// A collector's start and end.
#pragma once

#include "gcx/process/parts.h"

namespace dgcx::gcx {

// Once. Maps the heap, and what the collector must never be short of. False without memory.
bool open(Parts& parts, const Options& options);

// In a turn. These three are as in gcx/collector.h.
bool serve(Parts& parts, Host& host, Listener& listener);
void forget_host_data(Parts& parts);
void dismiss_threads(Parts& parts);

// As that, but other threads may be at work, and the next collection starts what it needs again.
void rest_threads(Parts& parts);

}  // namespace dgcx::gcx
