// Makes the collector whole again in the child of a fork, which has only the thread that forked.
//
// fork() runs handlers, which hold the collector still meanwhile. _Fork() and clone() run none, and
// a program with one thread may use them freely. The collector's own threads then vanish in the
// middle of anything, so every slow path first asks whether that has happened.
#pragma once

#include "arch/linux/fork_detector.h"

namespace dgcx::gcx {

inline constinit arch::ForkDetector g_fork_detector;

// Once. False without memory.
bool watch_for_forks();

[[gnu::cold]] void recover_from_unannounced_fork();

// Before taking any lock that a thread of the collector's takes.
inline void notice_fork() {
  if (g_fork_detector.has_forked()) [[unlikely]]
    recover_from_unannounced_fork();
}

}  // namespace dgcx::gcx
