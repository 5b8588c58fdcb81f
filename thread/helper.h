#pragma once

namespace dgcx::thread {

// Starts a detached thread of the collector's own. It has every signal blocked, so the program's
// handlers never run on it. Calls malloc, so never with the world stopped. False if refused.
bool start_helper(const char* name, void* (*body)(void*), void* argument);

}  // namespace dgcx::thread
