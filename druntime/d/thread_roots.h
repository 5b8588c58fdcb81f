// The roots that a D program's threads hold: stacks, fibers' stacks, registers, thread-local data
// and exceptions in flight. The runtime reports the stacks. Its own account of the rest has gaps,
// so with its own stopper dgcx finds those itself.
//
// Everything here needs the world stopped. See gcx::Host.
#pragma once

#include "gcx/host.h"

namespace dgcx::druntime {

void scan_runtime_threads(uintptr_t stack_top, RangeVisitor visit);
void for_each_runtime_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit);

}  // namespace dgcx::druntime
