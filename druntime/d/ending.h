// The runtime shuts its collector down, and goes on calling it. From then on allocation still
// works, but nothing is collected, since the runtime's list of threads is gone.
#pragma once

namespace dgcx::druntime {

void begin_serving();
// The runtime has shut down.
void end_serving();
// The part of that which calls nothing in the runtime, for one that has been unloaded.
void disconnect_from_runtime();
// It stays false for as long as the caller has the collection lock.
bool has_runtime_ended();

}  // namespace dgcx::druntime
