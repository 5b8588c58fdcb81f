// Asks the kernel what another thread of this process is doing. Safe while the world is stopped.
#pragma once

#include <sys/types.h>

#include <cstdint>

namespace dgcx::arch {

struct Sleeper {
  enum class Doing : uint8_t {
    kUnknown,  // The kernel will not say.
    kRunning,  // Or ready to, or in a page fault.
    kWaiting,  // Asleep in a system call that one of libc's waits makes.
    kOtherCall,
  };

  Doing doing = Doing::kUnknown;
  uintptr_t stack_pointer = 0;  // In a call.
};

Sleeper look_at_thread(pid_t id);

}  // namespace dgcx::arch
