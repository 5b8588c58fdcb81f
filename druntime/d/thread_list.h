// The runtime's own list of threads, which decides who is stopped (rule "whose list").
//
// Where the layout of its Thread class is one that has been verified, dgcx's stopper walks the list
// and records each stack's top for the runtime's thread_scanAll(). Elsewhere the runtime stops its
// threads itself.
#pragma once

#include "druntime/common/abi.h"
#include "gcx/host.h"

namespace dgcx::druntime {

bool uses_own_stopper();

// World stopped or not: see gcx::Host.
void stop_runtime_threads();
void resume_runtime_threads();
void scan_runtime_threads(uintptr_t stack_top, RangeVisitor visit);
void for_each_runtime_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit);
bool is_stopped(pthread_t thread);
// Rule "array cache". As thread_processGCMarks().
void evict_cached_arrays(Delegate is_marked);

// For a thread that is exiting, in case it attached and never detached.
void unlist_this_thread();

void lock_thread_list_for_fork();
// In the child, also drops the threads that were not copied, and returns whether there were any.
bool unlock_thread_list_after_fork(bool in_child);

}  // namespace dgcx::druntime
