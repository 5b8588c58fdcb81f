#pragma once

#include <pthread.h>

namespace dgcx::thread {

// Starts a thread of the collector's own. It has every signal blocked, so the program's
// handlers never run on it. Calls malloc, so no lock may be held. False if refused, or if the
// caller has suspended the other threads.
bool start_helper(pthread_t& thread, const char* name, void* (*body)(void*), void* argument);

// Waits for one to end. Calls free, so no lock may be held either.
void join_helper(pthread_t thread);

}  // namespace dgcx::thread
