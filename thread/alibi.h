// Rule "alibi". A thread that has entered a blocking region need not be there still: a signal
// handler that dgcx never saw can run on top of it, or jump out of it, and tell nobody. So before
// the stopper counts such a thread as stopped, it makes sure of two things. The thread is where it
// said, and no such handler is installed now that could take it away during the pause.
#pragma once

#include <pthread.h>

namespace dgcx::thread {

// Defined by the libc wrappers, where they are linked. Whether some signal would run the program's
// code without leaving a region first.
[[gnu::weak, gnu::visibility("hidden")]] bool has_unseen_handler();

// For a thread that the stopper has claimed. Waits for one that is about to fall asleep or to
// leave. False if it has left, or if there is any doubt.
bool is_still_in_its_region(pthread_t thread);

}  // namespace dgcx::thread
