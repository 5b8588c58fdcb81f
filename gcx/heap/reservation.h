// Rule "exact answers". A refill writes the states of a whole window, so a slot that has yet to be
// handed out looks like a young block. Only the window knows better, and a span leads to it.
//
// The owner moves the window without a lock. A reader that finds a bit set therefore checks that
// the window has stayed in place, or it could take a block for the slot of a later window.
#pragma once

#include <atomic>
#include <cstdint>

#include "gcx/heap/size_class.h"

namespace dgcx::gcx {

class Reservation {
 public:
  // For the span's owner, while `slots` is 0. Bit n of that is to stand for slot `first` + n.
  void begin(size_t first, const std::atomic<uint64_t>& slots) {
    slots_.store(&slots, std::memory_order_relaxed);
    move_to(first);
  }
  void end() { move_to(kNowhere); }

  // No lock. The caller has seen the slot's state as allocated.
  [[gnu::always_inline]] bool holds(size_t slot) const {
    // Acquire, twice: each load must be older than the next, or the check would prove nothing.
    const uint32_t place = place_.load(std::memory_order_acquire);
    const size_t bit = slot - (place & kNowhere);
    return bit < 64 &&
           (slots_.load(std::memory_order_relaxed)->load(std::memory_order_acquire) >> bit & 1) !=
               0 &&
           place_.load(std::memory_order_relaxed) == place;
  }

 private:
  static constexpr uint32_t kNowhere = 0xfff;
  static_assert(kMaxStateBytes <= kNowhere);

  // Release: publishes `slots_`.
  void move_to(size_t first) {
    place_.store((place_.load(std::memory_order_relaxed) | kNowhere) + 1 + first,
                 std::memory_order_release);
  }

  std::atomic<const std::atomic<uint64_t>*> slots_;
  std::atomic<uint32_t> place_;  // A count of the moves, above the first slot.
};

}  // namespace dgcx::gcx
