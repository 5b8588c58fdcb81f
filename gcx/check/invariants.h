#pragma once

#include "gcx/heap/span_supply.h"

namespace dgcx::gcx {

// Checks the heap's tables and the threads' windows against each other, and aborts with the first
// disagreement. World stopped, and the last sweep finished.
void check_invariants(SpanSupply& supply);

}  // namespace dgcx::gcx
