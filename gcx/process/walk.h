#pragma once

#include "gcx/process/parts.h"

namespace dgcx::gcx {

// As in gcx/collector.h.
bool walk_heap(Parts& parts, FunctionRef<void(const StoppedHeap&)> walk);

}  // namespace dgcx::gcx
