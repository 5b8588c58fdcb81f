#include "gcx/alloc/allocation.h"

#include <cstring>
#include <utility>

#include "gcx/check/checks.h"
#include "gcx/cycle/collection.h"
#include "gcx/process/fork.h"
#include "gcx/process/process.h"
#include "thread/gate.h"

namespace dgcx::gcx {
namespace {

bool is_stress_due() {
  static constinit std::atomic<size_t> allocations{0};
  return g_checks.stress_interval != 0 && ++allocations % g_checks.stress_interval == 0 &&
         g_pacer.is_enabled();
}

// Calls attempt() inside the gate, and collects if it fails.
template <typename Attempt>
auto allocate_or_collect(size_t size, Attempt attempt) {
  // What one collection keeps for its finalizers, the next frees. Other threads may take that room
  // and fill it with more of the same, so it is tried again while finalizers keep running.
  constexpr int kLeastCollections = 2;
  constexpr int kMostCollections = 32;
  notice_fork();
  is_stress_due() ? void(fullcollectshell(Cause::kStress)) : pay_dues(size);
  for (int collections = 0, idle = 0;; ++collections) {
    {
      const thread::InsideGate inside(*thread::current());
      const auto result = attempt();
      if (result || idle == kLeastCollections || collections == kMostCollections) return result;
    }
    idle = fullcollectshell(Cause::kOutOfMemory) ? 0 : idle + 1;
  }
}

Block allocate_small(Mutator& self, SizeClass size_class, Attrs attrs, Contents contents) {
  std::byte* base = self.cache.take(size_class, attrs);
  if (base == nullptr) {
    const thread::InsideGate inside(*thread::current());
    base = self.cache.refill_nearby_and_take(g_heap.spans(), size_class, attrs);
  }
  if (base == nullptr)
    base = allocate_or_collect(kClassSizes[size_class], [&] {
      return self.cache.refill_and_take(g_heap, size_class, attrs);
    });
  if (base == nullptr) return {};
  const Block block{base, kClassSizes[size_class], attrs};
  if (contents == Contents::kZeroed && !ThreadCache::zeroes(attrs))
    std::memset(base, 0, block.size);
  return block;
}

// A block that grows a little at a time, with other blocks landing behind it, would be copied at
// every step. So the successor of one that could not be extended gets room to spare.
Block allocate_large(Mutator& self, size_t size, size_t alignment, Attrs attrs, Contents contents) {
  if (size > g_heap.capacity()) return {};
  const size_t outgrown = std::exchange(self.outgrown_size, 0);
  const bool is_successor = outgrown != 0 && size > outgrown;
  const size_t generous = is_successor ? std::max(size, outgrown + outgrown / 4) : size;
  size_t dirty_bytes = 0;
  const Block block = allocate_or_collect(size, [&] {
    const auto attempt = [&](size_t bytes) {
      return self.cache.allocate_large(g_heap, bytes, alignment, attrs, dirty_bytes);
    };
    const Block roomy = generous == size ? Block{} : attempt(generous);
    return roomy ? roomy : attempt(size);
  });
  if (is_successor && block.size >= kChunkSize / 4) g_heap.leave_headroom(block);
  if (block && (contents == Contents::kZeroed || (attrs & kNoScan) == 0))
    std::memset(block.base, 0, dirty_bytes);
  return block;
}

}  // namespace

Block allocate(size_t size, Attrs attrs, Contents contents) {
  Mutator* self = t_mutator != nullptr ? t_mutator : own_mutator();
  if (self == nullptr) return {};
  return ClassTable::covers(size) ? allocate_small(*self, kClassOf[size], attrs, contents)
                                  : allocate_large(*self, size, kPageSize, attrs, contents);
}

Block allocate_aligned(size_t size, size_t alignment, Attrs attrs, Contents contents) {
  Mutator* self = own_mutator();
  if (self == nullptr) return {};
  return allocate_large(*self, std::max(size, kMaxClassSize + 1), alignment, attrs, contents);
}

}  // namespace dgcx::gcx
