// How allocations are watched, for profiles, snapshots and `stress`, at no cost to the fast path.
//
// Only the slow path looks, so an allocation that is to be seen must be sent there. For a sample,
// the refill before cuts its window short just ahead of the slot that the sampler has picked. When
// each allocation is to be seen, the fast path is not given the thread's cache at all. A thread
// learns of a change at its next refill, so watching can start while the program runs.
#pragma once

#include "gcx/mutator/mutators.h"

namespace dgcx::gcx {

class Watcher {
 public:
  explicit constexpr Watcher(const Setup& setup) : setup_(setup) {}

  void set(Watch watch) {
    each_.store(watch.each, std::memory_order_relaxed);
    sample_interval_.store(watch.sample_interval, std::memory_order_relaxed);
  }

  // At the start of every slow path. Returns whether the listener must be told of its result.
  bool brief(Mutator& self) const {
    const bool each = each_.load(std::memory_order_relaxed);
    const size_t sample_interval = sample_interval_.load(std::memory_order_relaxed);
    self.cache.sampler().set_interval(sample_interval);
    t_cache = each || setup_.options.stress != 0 || !self.is_seated ? nullptr : &self.cache;
    return each || sample_interval != 0;
  }

  // Counts an allocation. True for every so many.
  bool is_stress_due() {
    return setup_.options.stress != 0 && ++allocations_ % setup_.options.stress == 0;
  }

  // No lock, outside the gate.
  void tell_of(Mutator& self, const Request& request, const Block& block) const {
    Sampler& sampler = self.cache.sampler();
    // The sampler went by the block's size, and a profile goes by the request's.
    const bool is_sampled =
        self.cache.take_pick() && sampler.has_point_within(request.asked_size, block.size);
    setup_.listener->after_allocation(
        {block, request.asked_size, request.type, false, is_sampled, self.notes});
  }

  void tell_of_growth(Mutator& self, const Block& block, size_t bytes) const {
    setup_.listener->after_allocation(
        {block, bytes, nullptr, true, self.cache.sampler().picks(bytes), self.notes});
  }

 private:
  const Setup& setup_;
  // Relaxed: a thread that sees a change late only starts to follow it a refill later.
  std::atomic<bool> each_{false};
  std::atomic<size_t> sample_interval_{0};
  alignas(kCacheLineSize) std::atomic<size_t> allocations_{0};
};

}  // namespace dgcx::gcx
