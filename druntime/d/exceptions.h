#pragma once

#include "gcx/host.h"

namespace dgcx::druntime {

// An exception that is on its way up is held only by a node in the runtime's chain. A thread has
// one node in its thread-local data, and any more come from malloc(), where nothing scans them.
//
// World stopped. Reports the roots in a chain of nodes. `latest` may be null, or out of date.
void scan_exceptions(const void* latest, RangeVisitor visit);

}  // namespace dgcx::druntime
