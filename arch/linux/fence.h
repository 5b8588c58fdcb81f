// A pair of fences for two threads that each write a flag and then read the other's. The frequent
// side costs nothing, because the rare side has the kernel interrupt every running thread.
#pragma once

#include <atomic>

namespace dgcx::arch {

// Relaxed: heavy_fence() allows for threads that see a change late.
inline constinit std::atomic<bool> g_kernel_fences{false};

// Quick only while the process has one thread. Until it is called, both fences are ordinary ones.
void prepare_fences();

inline void light_fence() {
  if (g_kernel_fences.load(std::memory_order_relaxed)) [[likely]] {
    std::atomic_signal_fence(std::memory_order_seq_cst);
  } else {
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }
}

void heavy_fence();

}  // namespace dgcx::arch
