// Rule "array cache". Up to 2.110 each thread caches the blocks of its arrays, and only a pause can
// evict them. A stale entry would let an append write into a freed block's next owner.
#pragma once

#include "gcx/host.h"

namespace dgcx::druntime {

// For a block that is being freed.
gcx::Reuse reuse_of(const gcx::Block& block);

// A block's array bit is being cleared, but the runtime may still have it in its cache.
void note_former_array();

// World stopped.
void evict_dead_arrays(gcx::LivenessTest is_live);

}  // namespace dgcx::druntime
