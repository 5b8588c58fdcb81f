#pragma once

#include "gcx/mutator/mutators.h"

namespace dgcx::gcx {

// Checks the heap's tables and the threads' windows against each other, and aborts with the first
// disagreement. World stopped, and the last sweep finished.
void check_invariants(SpanSupply& supply, const Mutators& mutators);

}  // namespace dgcx::gcx
