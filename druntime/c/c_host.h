#pragma once

#include "gcx/block.h"
#include "include/dgcx.h"

namespace dgcx::druntime {

// A finalizable block of the C API ends with its finalizer.
inline dgcx_finalizer& finalizer_of(const gcx::Block& block) {
  return reinterpret_cast<dgcx_finalizer*>(block.end())[-1];
}

// Makes sure that the collector is running: for the process's D runtime if it has one, otherwise
// on its own. False if it cannot be.
bool ensure_started();

// As ensure_started(), but false when some runtime owns the threads and the finalizers.
bool ensure_standalone();

}  // namespace dgcx::druntime
