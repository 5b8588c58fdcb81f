// Stops and resumes the threads of a list that the caller owns and keeps fixed meanwhile.
//
// A thread in a blocking region is claimed where it is. The others are all signalled, and then
// waited for once. One futex wake resumes them. One thread at a time may use this.
#pragma once

#include <csignal>

#include "base/function_ref.h"
#include "thread/presence.h"

namespace dgcx::thread {

// Calls its argument for each thread. The calling thread may be among them, and is passed over.
using ThreadList = FunctionRef<void(FunctionRef<void(pthread_t)>)>;

// Never gives up on a thread that is alive, but names it on standard error after a few seconds.
void stop_threads(ThreadList threads);
void resume_threads(ThreadList threads);

// During a pause: null unless the pause has stopped this thread.
const Snapshot* snapshot_of(pthread_t thread);

// Stops here if a pause is waiting for this thread. It needs no signal to get through.
void safepoint();

// Returns once this thread is not in a blocking region, waiting out a pause that has claimed it.
// Safe in a handler.
void leave_region();

bool is_stop_handler(const void* handler);

// Before the code is unloaded.
void remove_stop_handler();

}  // namespace dgcx::thread
