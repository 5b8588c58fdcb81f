// Once exit() has run the program's handlers, a shared runtime takes its libraries apart: it drops
// their static data from the roots, and finalizes their objects, reachable or not. Other threads
// run on meanwhile. So from then on they collect no more, and those objects keep their memory.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "base/lock_order.h"
#include "gcx/collector.h"

namespace dgcx::druntime {

class Exit {
 public:
  // For each thread that starts to allocate, holding no lock. Handlers run last to first, and the
  // loader's is registered just before main(). The first thread may come before that, so the second
  // registers one as well.
  void expect();

  // Before a library's static data stops being a root.
  void note_library_ending() {
    if (thread_ != pthread_self()) return;
    is_dismantling_ = true;
    gcx::wait_for_turn_to_end();
  }

  bool is_dismantling() const { return is_dismantling_; }
  bool forbids_collecting() const { return is_dismantling_ && thread_ != pthread_self(); }

 private:
  std::atomic<unsigned> handlers_{0};
  std::atomic<pthread_t> thread_{};  // The one that has called exit().
  std::atomic<bool> is_dismantling_{false};
};

inline constinit Exit g_exit;

inline void Exit::expect() {
  expect_to_take(Rank::kMalloc);
  if (handlers_ < 2 && handlers_++ < 2) atexit([] { g_exit.thread_ = pthread_self(); });
}

}  // namespace dgcx::druntime
