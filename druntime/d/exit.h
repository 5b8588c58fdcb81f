// Once exit() has run the program's handlers, a shared runtime takes its libraries apart: it drops
// their static data from the roots, and finalizes their objects, reachable or not. Other threads
// run on meanwhile. So from then on they collect no more, and those objects keep their memory.
#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "base/lock_order.h"
#include "gcx/mutator/turns.h"

namespace dgcx::druntime {

class Exit {
 public:
  // For each thread that starts to allocate, holding no lock. Handlers run last to first, and the
  // loader's is registered just before main(). The first thread may come before that, so the second
  // registers one as well.
  void watch();

  // Before a library's static data stops being a root.
  void note_library_ending() {
    if (thread_ != pthread_self()) return;
    is_dismantling_ = true;
    gcx::g_turns.wait();
  }

  bool is_dismantling() const { return is_dismantling_; }
  bool forbids_collecting() const { return is_dismantling_ && thread_ != pthread_self(); }

 private:
  std::atomic<unsigned> watchers_{0};
  std::atomic<pthread_t> thread_{};  // The one that has called exit().
  std::atomic<bool> is_dismantling_{false};
};

inline constinit Exit g_exit;

inline void Exit::watch() {
  expect_to_take(Rank::kMalloc);
  if (watchers_ < 2 && watchers_++ < 2) atexit([] { g_exit.thread_ = pthread_self(); });
}

}  // namespace dgcx::druntime
