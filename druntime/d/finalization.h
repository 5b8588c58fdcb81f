// The runtime's two finalization hooks, which kept their names when 2.111 changed their parameters.
#pragma once

#include "druntime/common/abi.h"

namespace dgcx::druntime {

// Runs the block's destructors. May throw.
void finalize(const Block& block);
// Its TypeInfo, or null if it has nothing to finalize.
const void* type_of_finalizable(const Block& block);

// Whether a destructor of the block has its code in `segment`.
bool has_finalizer_in(const Block& block, Bytes segment);

// A struct's TypeInfo, which associative arrays build in the heap, or an object's monitor, which
// may be a Mutex. The compiler counts neither as a pointer.
const void* extra_reference(const Block& block);

}  // namespace dgcx::druntime
