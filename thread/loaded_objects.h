// The static data and thread-local storage of the program and its libraries.
#pragma once

#include "thread/world.h"

namespace dgcx::thread {

// Runs body() with the loader's lock held. A world that is stopped in there has no thread stopped
// halfway through dlopen() or dlclose(), so the functions below can be used in the pause.
void with_loader_locked(FunctionRef<void()> body);

// Each calls settle() before it lets go of the loader's lock, after which a thread that is not
// attached could unmap the ranges.
void scan_static_data(RangeVisitor visit, FunctionRef<void()> settle);
// Of every attached thread, while they are suspended.
void scan_thread_locals(RangeVisitor visit, FunctionRef<void()> settle);

// Where a suspended thread, or this one, has the `size` bytes of a module's TLS. 0 if it has none.
uintptr_t thread_local_block(pthread_t thread, size_t module, size_t size);

// Whether libc keeps TLS where scan_thread_locals() looks for it.
bool can_find_thread_locals();

}  // namespace dgcx::thread
