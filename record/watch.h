// How allocations reach a profile and the table of types.
//
// While neither is asked for, a front end's fast path is as without them. Otherwise it counts down
// a thread's unwatched bytes, and makes the allocation that exhausts them a WatchedAllocation. For
// snapshots that is every one.
#pragma once

#include "base/compiler.h"
#include "gcx/alloc/allocation.h"
#include "record/block_types.h"
#include "record/type_table.h"

namespace dgcx::gcx {

// Set before the collector starts.
inline constinit bool g_watches_allocations = false;
inline constinit TypeTable g_types;
inline constinit BlockTypes g_block_types;

// Only while allocations are watched. If true, a WatchedAllocation must follow.
[[gnu::always_inline]] inline bool exhausts_unwatched(size_t size) {
  Mutator* mutator = t_mutator;
  if (mutator == nullptr) [[unlikely]]
    return true;
  size_t& unwatched = mutator->watching.unwatched_bytes;
  return __builtin_sub_overflow(unwatched, size, &unwatched);
}

// For front ends that have one entry for both cases.
[[gnu::always_inline]] inline bool must_watch(size_t size) {
  return __builtin_expect(static_cast<long>(g_watches_allocations), 0) != 0 &&
         exhausts_unwatched(size);
}

// Made before the allocation, which may throw or run finalizers. No lock, outside the gate.
class WatchedAllocation {
 public:
  explicit WatchedAllocation(size_t size);

  // The address is anywhere in the new block, or null if there is none.
  void note(const void* address, const TypeSource& type) const;
  void note(const void* address) const {
    note(address, {0, [](RecordBuffer& /*name*/) {}});
  }
  // The bytes were added to this block.
  void note_growth(const void* base) const;

 private:
  // 0 unless it is to be sampled.
  size_t draw_stride(uintptr_t type) const;
  void take_sample(const void* address, TypeId type, size_t stride) const;

  size_t size_;
  Sampler* sampler_ = nullptr;  // Null unless this allocation is a candidate.
};

// For front ends that know no types. They skip their own fast path while allocations are watched.
Block allocate_untyped(size_t size, Attrs attrs, Contents contents = Contents::kAny);

// In the child of a fork: has the next allocation watched, and samples apart from the parent.
void restart_watching();

}  // namespace dgcx::gcx
