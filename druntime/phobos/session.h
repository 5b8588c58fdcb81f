// libdgcx-phobos.a stands in for the runtime's gc.proxy module, and so takes on its job of starting
// and ending the collector. Without a druntime, as under -betterC, dgcx's thread layer serves.
#pragma once

namespace dgcx::druntime::phobos {

// Only the first call does anything.
void start();
void init_runtime();
void terminate();

bool has_druntime();

// The collector as a D interface, for gc_getProxy().
void* gc_object();

}  // namespace dgcx::druntime::phobos
