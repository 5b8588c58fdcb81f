#pragma once

#include <sys/single_threaded.h>

#include <atomic>

#include "base/clock.h"
#include "base/futex.h"

namespace dgcx::gcx {

// A thread that collects in a loop would stop the others again before they had woken, for ever.
// So a streak of pauses with no room between them is followed by a short gap.
class Breather {
 public:
  // Needs the collection lock.
  void note_pause(Duration start, Duration end) {
    if (start - last_end_ >= kGap) streak_ = 0;
    if (streak_++ == 0) streak_start_ = start;
    last_end_ = end;
    if (streak_ > 1 && end - streak_start_ >= kLongestStreak)
      gap_end_.store(end + kGap, std::memory_order_relaxed);
  }

  // Before a pause, holding no lock.
  void wait() const {
    const Duration left = gap_end_.load(std::memory_order_relaxed) - now();
    if (left.count() > 0 && __libc_single_threaded == 0) sleep_for(left);
  }

 private:
  static constexpr Duration kGap = std::chrono::microseconds(200);
  static constexpr Duration kLongestStreak = std::chrono::milliseconds(2);

  size_t streak_ = 0;
  Duration streak_start_{};
  Duration last_end_{};
  std::atomic<Duration> gap_end_{};
};

}  // namespace dgcx::gcx
