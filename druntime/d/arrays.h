// The array methods of the GC interface, from 2.111. None takes a lock unless a block must grow.
// Sizes are in bytes. Null, stack and static slices are everyday arguments, and fail.
#pragma once

#include "druntime/common/abi.h"

namespace dgcx::druntime::gc {

Bytes get_array_used(void* address, bool atomic);
bool expand_array_used(Bytes slice, size_t new_used, bool atomic);
size_t reserve_array_capacity(Bytes slice, size_t request, bool atomic);
bool shrink_array_used(Bytes slice, size_t existing_used, bool atomic);

}  // namespace dgcx::druntime::gc
