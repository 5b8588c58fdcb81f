// The D program and libraries that are loaded, and each thread's copy of their thread-local data.
//
// The runtime keeps a list of those copies for each thread. That lacks what was loaded after the
// thread began, and a thread that ends frees its list while it can still be scanned. So dgcx goes
// by the libraries themselves, which it learns of as the runtime registers their static data.
#pragma once

#include <pthread.h>

#include "gcx/host.h"

namespace dgcx::druntime {

// Before any range is added or removed, holding no lock.
void note_added_range(const void* begin);
void note_removed_range(const void* begin);
// Of a runtime that has been unloaded.
void forget_libraries();

// World stopped, from here on. False if the runtime's own lists are all there is.
bool knows_thread_locals();
void for_each_thread_local_block(pthread_t thread, RangeVisitor visit);
// The runtime's node for the latest exception that the thread is unwinding for, or null.
const void* latest_exception_of(pthread_t thread);

}  // namespace dgcx::druntime
