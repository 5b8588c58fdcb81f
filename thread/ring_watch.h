// An io_uring in the program's own memory, and without a descriptor, shows in none of the kernel's
// files. So dgcx notices when one is made, which D's bindings do through libc's syscall().
#pragma once

namespace dgcx::thread {

// For a constructor. It covers the objects that are loaded by then.
void watch_for_unmapped_rings();

// Ever. Nothing tells when such a ring has gone.
bool has_made_unmapped_ring();

}  // namespace dgcx::thread
