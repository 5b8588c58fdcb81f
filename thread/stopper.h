// Stops and resumes the threads of a list that the caller owns and keeps fixed meanwhile.
//
// A thread in a blocking region is held where it is, if it has an alibi. The others are all
// signalled, and then waited for once. One futex wake resumes them. One thread at a time may use
// this.
#pragma once

#include <csignal>

#include "arch/linux/signals.h"
#include "base/clock.h"
#include "base/function_ref.h"
#include "thread/presence.h"

namespace dgcx::thread {

// Calls its argument for each thread. The calling thread may be among them, and is passed over.
using ThreadList = FunctionRef<void(FunctionRef<void(pthread_t)>)>;

// Never gives up on a thread that is alive, but names it on standard error after a few seconds.
void stop_threads(ThreadList threads);
void resume_threads(ThreadList threads);

// During a pause: null unless the pause has stopped this thread.
const Whereabouts* whereabouts_of(pthread_t thread);

// Stops here if a pause is waiting for this thread. It needs no signal to get through.
void safepoint();
// How long a thread that waits for the collector may sleep between safepoints. It grows with their
// number, or thousands of them would leave it no CPU to finish on.
Duration safepoint_interval();

// Returns once this thread is not in a blocking region, waiting out a pause that has claimed it.
// Safe in a handler.
void leave_region();

// For a thread that is about to block these signals, or to wait for them. Returns those that it
// may, and still be stopped. Safe in a handler.
arch::SignalMask without_stop_signal(arch::SignalMask signals);
// The one that it leaves out, or none.
arch::SignalMask withheld_signal();

// For a thread that may have inherited a mask, or been given one by libc.
void unmask_stop_signal();

bool is_stop_handler(const void* handler);

// Before the code is unloaded.
void remove_stop_handler();

}  // namespace dgcx::thread
