// Blocking regions. A thread inside one counts as stopped: a pause sends it no signal, and it waits
// on its way out if a pause is under way. It must not read or write pointers in the meantime.
#pragma once

#include "base/function_ref.h"
#include "thread/presence.h"

namespace dgcx::thread {

// Regions need the libc wrappers, whose trampolines leave them before a signal handler runs.
// Relaxed: a thread that sees it late just takes a signal.
inline constinit std::atomic<bool> g_regions_enabled{false};

inline bool regions_are_enabled() { return g_regions_enabled.load(std::memory_order_relaxed); }

// Calls body() inside a region, or plainly where there can be none. Keeps errno, and lets thread
// cancellation and exceptions unwind through.
void run_blocking(Region region, FunctionRef<void()> body);

// As futex_wait_for(), in a sealed region if there can be one.
void wait_in_region(const Futex& word, uint32_t expected, Duration timeout);

// For a trampoline, before the program's handler. The interrupted call goes on outside its region.
void before_program_handler();

// Defined by the libc wrappers, where they are linked. Starts them if the process's calls really
// reach them, and returns whether they do.
[[gnu::weak, gnu::visibility("hidden")]] bool start_wrappers();

// For a host that uses dgcx's stopper.
void enable_regions_if_possible();

}  // namespace dgcx::thread
