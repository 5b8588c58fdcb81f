// Rule "registers": describes the calling thread's stack for the collector. Safe in a handler.
#pragma once

#include <ucontext.h>

#include "thread/presence.h"

namespace dgcx::thread {

// For a thread that has put its registers on its stack above `here`.
Whereabouts whereabouts_from(uintptr_t here);

// For a signal handler whose frame is above `here`.
Whereabouts whereabouts_in_handler(uintptr_t here, const ucontext_t& interrupted);

}  // namespace dgcx::thread
