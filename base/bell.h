#pragma once

#include "base/futex.h"

namespace dgcx {

// Lets threads sleep until something may have changed, without missing a change that comes just as
// they fall asleep. A waiter takes a ticket, looks at what it cares about, and waits with that
// ticket. Whoever changes that then rings, which costs no system call while nobody sleeps.
//
// Sequentially consistent: a waiter counts itself and then reads the rings, and a ringer does the
// reverse. With any weaker order, each could miss the other.
class Bell {
 public:
  using Ticket = uint32_t;

  Ticket ticket() const { return rings_; }
  // Relaxed: for spinning, after which the caller looks again.
  bool has_rung_since(Ticket ticket) const {
    return rings_.load(std::memory_order_relaxed) != ticket;
  }

  // May return early.
  void wait(Ticket ticket) {
    ++sleepers_;
    futex_wait(rings_, ticket);
    --sleepers_;
  }

  template <typename Condition>
  void wait_until(Condition condition) {
    for (Ticket seen = ticket(); !condition(); seen = ticket()) wait(seen);
  }

  // Or until the clock says `deadline`.
  template <typename Condition>
  void wait_until(Condition condition, Duration deadline) {
    ++sleepers_;
    for (Ticket seen = ticket(); !condition() && futex_wait_for(rings_, seen, deadline - now());)
      seen = ticket();
    --sleepers_;
  }

  // Threads that are spinning hear it, however few sleepers it wakes.
  void ring(int sleepers_to_wake = INT_MAX) {
    ++rings_;
    if (sleepers_to_wake != 0 && has_sleepers()) futex_wake(rings_, sleepers_to_wake);
  }

  bool has_sleepers() const { return sleepers_ != 0; }
  // In the child of a fork.
  void forget_sleepers() { sleepers_ = 0; }

 private:
  Futex rings_{0};
  std::atomic<unsigned> sleepers_{0};
};

}  // namespace dgcx
