// How allocations are watched, for profiles, snapshots and `stress`, at no cost to the fast path.
//
// Only the slow path looks, so an allocation that is to be seen must be sent there. For a sample,
// the refill before cuts its window short just ahead of the slot that the sampler has picked. For a
// tag, the fast path gives up on a type that it has not met. Under `stress` it is not given the
// thread's cache at all. A thread learns of a change at its next refill, so sampling can start
// while the program runs.
#pragma once

#include "gcx/mutator/mutators.h"

namespace dgcx::gcx {

class Watcher {
 public:
  constexpr Watcher(const Setup& setup, const Heap& heap) : setup_(setup), heap_(heap) {}

  void set(Watch watch) {
    sample_interval_.store(watch.sample_interval, std::memory_order_relaxed);
  }

  // At the start of every slow path. Returns whether tell_of() must follow.
  bool brief(Mutator& self) const {
    setup_.listener->on_slow_path();
    const size_t sample_interval = sample_interval_.load(std::memory_order_relaxed);
    self.cache.sampler().set_interval(sample_interval);
    if (heap_.tags().is_open()) self.cache.tag_blocks(heap_.tags());
    t_cache.set(setup_.options.stress != 0 || !self.is_seated ? nullptr : &self.cache);
    return heap_.tags().is_open() || sample_interval != 0;
  }

  // Counts an allocation. True for every so many.
  bool is_stress_due() {
    return setup_.options.stress != 0 && ++allocations_ % setup_.options.stress == 0;
  }

  // No lock, outside the gate.
  void tell_of(Mutator& self, const Request& request, const Block& block) const {
    if (heap_.tags().is_open()) tag(self, request, block);
    // The sampler went by the block's size, and a profile goes by the request's.
    if (self.cache.take_pick() &&
        self.cache.sampler().has_point_within(request.asked_size, block.size))
      setup_.listener->after_sample({block, request.asked_size, request.type, false, self.notes});
  }

  void tell_of_growth(Mutator& self, const Block& block, size_t bytes) const {
    if (self.cache.sampler().picks(bytes))
      setup_.listener->after_sample({block, bytes, nullptr, true, self.notes});
  }

 private:
  void tag(Mutator& self, const Request& request, const Block& block) const {
    const uint64_t found = self.cache.memo().find(request.type, request.attrs);
    auto tag = static_cast<Tag>(found);
    if (!TagMemo::is_tag(found)) {
      tag = setup_.listener->tag_for(request.type, request.attrs);
      if (const Layouts* layouts = heap_.layouts())
        tag = layouts->define(tag, setup_.host->pointer_map_of(request.type, request.attrs));
    }
    // No collection makes a thread without a seat forget it.
    if (self.is_seated) self.cache.expect_type(block, request.type, tag);
    heap_.tags().set(heap_.spans().map(), block.base, tag);
  }

  const Setup& setup_;
  const Heap& heap_;
  // Relaxed: a thread that sees a change late only starts to follow it a refill later.
  std::atomic<size_t> sample_interval_{0};
  alignas(kCacheLineSize) std::atomic<size_t> allocations_{0};
};

}  // namespace dgcx::gcx
