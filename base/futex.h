#pragma once

#include <atomic>
#include <climits>
#include <cstdint>

#include "base/clock.h"

namespace dgcx {

using Futex = std::atomic<uint32_t>;

// Sleeps while the word holds `expected`. May return early. Safe in a signal handler.
void futex_wait(const Futex& word, uint32_t expected);

// As futex_wait(), but returns false once `timeout` has passed, however many signals come.
bool futex_wait_for(const Futex& word, uint32_t expected, Duration timeout);

void futex_wake(Futex& word, int waiters = INT_MAX);

// Unlike libc's sleeps, it is no cancellation point and no blocking region.
inline void sleep_for(Duration duration) { futex_wait_for(Futex{0}, 0, duration); }

// Polls for a few microseconds, which is less than a sleep and a wake-up would cost.
template <typename Condition>
bool spin_until(Condition condition, int attempts = 4000) {
  for (; attempts > 0; --attempts) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace dgcx
