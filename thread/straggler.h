// Tells the user about a thread that is holding up a collection.
#pragma once

#include <pthread.h>

#include "base/futex.h"

namespace dgcx::thread {

// Counts short waits instead of reading a clock, so that time spent stopped in a debugger, or
// suspended, counts as a single one.
class Patience {
 public:
  // False if the word still holds `expected` after a short while.
  bool wait(const Futex& word, uint32_t expected) {
    if (futex_wait_for(word, expected, std::chrono::milliseconds(20))) return true;
    ++timeouts_;
    return false;
  }

  // True after one timeout only, about three seconds in.
  bool has_just_run_out() const { return timeouts_ == 150; }

 private:
  size_t timeouts_ = 0;
};

// For both, the thread must not have been joined. The kernel's number for it is 0 once it has
// ended.
pid_t kernel_id_of(pthread_t thread);
bool has_ended(pthread_t thread);

// Safe while the world is stopped. `signal` is 0 for a thread that has not been sent one.
void name_straggler(pthread_t thread, int signal);

}  // namespace dgcx::thread
