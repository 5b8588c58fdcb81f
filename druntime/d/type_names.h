#pragma once

#include "druntime/common/abi.h"
#include "record/watch.h"

namespace dgcx::druntime {

// Tells the watch of a new block, which was asked for with these attributes and this type or none.
void note_typed(const gcx::WatchedAllocation& watched, const void* address, uint32_t attrs,
                const TypeInfo* type);

}  // namespace dgcx::druntime
