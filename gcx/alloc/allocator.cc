#include "gcx/alloc/allocator.h"

#include <cstring>
#include <utility>

namespace dgcx::gcx {

// Calls attempt() inside the gate, and collects if it fails.
template <typename Attempt>
[[gnu::noinline]] auto Allocator::take_from_heap(size_t size, Attempt attempt) {
  // What one collection keeps for its finalizers, the next frees. Other threads may take that room
  // and fill it with more of the same, so it is tried again while finalizers keep running.
  constexpr int kLeastCollections = 2;
  constexpr int kMostCollections = 32;
  collections_.pay_dues(size);
  for (int collections = 0, idle = 0;; ++collections) {
    {
      const thread::InsideGate inside(*thread::current());
      const auto result = attempt();
      if (result || idle == kLeastCollections || collections == kMostCollections) return result;
    }
    idle = collections_.fullcollectshell(Cause::kOutOfMemory) ? 0 : idle + 1;
    // Under a limit, free chunks that are too far apart can be traded for ones that are not.
    if (idle == kLeastCollections) footprint_.discard_spare_pages();
  }
}

Block Allocator::allocate(const Request& request) {
  Mutator* self = own_mutator();
  if (self == nullptr) return {};
  if (!self->is_seated && mutators_.commons().try_to_seat(self->cache.claimed_bytes()))
      [[unlikely]] {
    const thread::InsideGate inside(*thread::current());
    self->is_seated = true;
  }
  const bool is_watched = watcher_.brief(*self);
  if (watcher_.is_stress_due() && pacer_.is_enabled()) [[unlikely]]
    collections_.fullcollectshell(Cause::kStress);
  const auto [base, size, attrs] =
      ClassTable::covers(request.size) && request.alignment <= kPageSize
          ? allocate_small(*self, request)
          : allocate_large(*self, request);
  if (is_watched && base != nullptr) [[unlikely]]
    watcher_.tell_of(*self, request, {base, size, attrs});
  // Word by word. A copy of the whole would wait until every store of the refill had landed.
  return {base, size, attrs};
}

Mutator* Allocator::admit_thread() {
  planner_.apply_tuning();
  return mutators_.admit_own();
}

[[gnu::always_inline]] inline std::byte* Allocator::take_own(Mutator& self, SizeClass size_class,
                                                             Attrs attrs) {
  if (std::byte* base = self.cache.take(size_class, attrs)) return base;
  {
    const thread::InsideGate inside(*thread::current());
    if (std::byte* base = self.cache.refill_nearby_and_take(heap_.spans(), size_class, attrs))
      return base;
  }
  return take_from_heap(kClassSizes[size_class],
                        [&] { return self.cache.refill_and_take(heap_, size_class, attrs); });
}

[[gnu::noinline]] std::byte* Allocator::borrow(Mutator& self, SizeClass size_class, Attrs attrs) {
  const auto attempt = [&](auto refill_and_take) {
    std::byte* base = mutators_.commons().borrow(self.number, [&](ThreadCache& cache) {
      std::byte* reserved = cache.take(size_class, attrs);
      return reserved != nullptr ? reserved : refill_and_take(cache);
    });
    if (base != nullptr) self.cache.note_borrowed(base, kClassSizes[size_class]);
    return base;
  };
  {
    const thread::InsideGate inside(*thread::current());
    std::byte* base = attempt([&](ThreadCache& cache) {
      return cache.refill_nearby_and_take(heap_.spans(), size_class, attrs);
    });
    if (base != nullptr) return base;
  }
  return take_from_heap(kClassSizes[size_class], [&] {
    return attempt(
        [&](ThreadCache& cache) { return cache.refill_and_take(heap_, size_class, attrs); });
  });
}

[[gnu::always_inline]] inline Block Allocator::allocate_small(Mutator& self,
                                                              const Request& request) {
  const SizeClass size_class = kClassOf[request.size];
  const Attrs attrs = request.attrs;
  std::byte* base =
      self.is_seated ? take_own(self, size_class, attrs) : borrow(self, size_class, attrs);
  if (base == nullptr) return {};
  const Block block{base, kClassSizes[size_class], attrs};
  if (request.contents == Contents::kZeroed && !ThreadCache::zeroes(attrs))
    std::memset(base, 0, block.size);
  return block;
}

// A block that grows a little at a time, with other blocks landing behind it, would be copied at
// every step. So the successor of one that could not be extended gets room to spare.
[[gnu::noinline]] Block Allocator::allocate_large(Mutator& self, const Request& request) {
  const size_t size = std::max(request.size, kMaxClassSize + 1);
  if (size > heap_.capacity()) return {};
  const size_t alignment = std::max(request.alignment, kPageSize);
  const size_t outgrown = std::exchange(self.outgrown_size, 0);
  const bool is_successor = outgrown != 0 && size > outgrown;
  const size_t generous = is_successor ? std::max(size, outgrown + outgrown / 4) : size;
  // Stock would write all of a block that is to be zeroed.
  const Density density =
      request.contents == Contents::kZeroed ? Density::kFull : Density::kUnknown;
  size_t dirty_bytes = 0;
  const Block block = take_from_heap(size, [&] {
    const auto attempt = [&](size_t bytes) {
      return self.cache.allocate_large(heap_, bytes, alignment, request.attrs, density,
                                       dirty_bytes);
    };
    const Block roomy = generous == size ? Block{} : attempt(generous);
    return roomy ? roomy : attempt(size);
  });
  footprint_.make_up_for(block.size - dirty_bytes);
  if (is_successor && block.size >= kChunkSize / 4) heap_.leave_headroom(block);
  if (block && (request.contents == Contents::kZeroed || scan_for(block.attrs) == Scan::kEveryWord))
    heap_.backing().clear(block, dirty_bytes);
  return block;
}

}  // namespace dgcx::gcx
