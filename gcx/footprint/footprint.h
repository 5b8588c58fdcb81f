#pragma once

#include "gcx/footprint/limits.h"
#include "gcx/footprint/scavenger.h"
#include "gcx/mutator/mutators.h"

namespace dgcx::gcx {

// Keeps resident memory near what is live, and under the limit. The world must be running.
class Footprint {
 public:
  constexpr Footprint(Heap& heap, Pacer& pacer, Mutators& mutators, const Limits& limits,
                      Discarder& discarder, Scavenger& scavenger)
      : heap_(heap),
        pacer_(pacer),
        mutators_(mutators),
        limits_(limits),
        discarder_(discarder),
        scavenger_(scavenger) {}

  // Tells the pacer how much of the limit is left for blocks. Needs the collection lock, and the
  // heap at its fullest and swept.
  void review_before_cycle();
  // Whether the program has left most of what it allocated untouched.
  bool was_barely_written(const CycleReport& report) const;
  // May start a thread, so no lock may be held.
  void review_after_cycle();

  // A large block is about to make this much resident, since no spare pages would fit it. Gives
  // back those that nothing else will need soon. No lock may be held.
  void make_up_for(size_t fresh_bytes);
  void discard_spare_pages() { discarder_.discard_all(); }

  // As in gcx/collector.h.
  size_t reserve(size_t bytes);
  void minimize();

 private:
  size_t limit_for_blocks(size_t limit);
  size_t spare_bytes() const;

  Heap& heap_;
  Pacer& pacer_;
  Mutators& mutators_;
  const Limits& limits_;
  Discarder& discarder_;
  Scavenger& scavenger_;
  std::atomic<Duration> last_minimize_{};
};

}  // namespace dgcx::gcx
