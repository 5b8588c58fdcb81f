// Allocation, for front ends. Failure is a null block: the front end raises the error once the
// collector's frames have returned. Any call may collect and run finalizers.
//
// A block that holds pointers arrives zeroed. So do the first and last words of a finalizable one.
#pragma once

#include "base/stack.h"
#include "gcx/mutator/mutator.h"

namespace dgcx::gcx {

// The fast path alone: null if the thread's window is used up. `attrs` must be within kAllAttrs.
[[gnu::always_inline]] inline std::byte* try_allocate(SizeClass size_class, Attrs attrs) {
  Mutator* mutator = t_mutator;
  if (mutator == nullptr) [[unlikely]]
    return nullptr;
  return mutator->cache.take(size_class, attrs);
}

// Calls a front end's slow path, which must not be inlined. Its frames would lie over those that
// returned the last large block, and a collection would then keep that beside its successor.
template <auto kSlowPath, typename... Arguments>
[[gnu::noinline]] auto on_clean_stack(size_t size, Arguments... arguments) {
  if (size > kMaxClassSize) scrub_dead_frames<kKiB>();
  return kSlowPath(size, arguments...);
}

enum class Contents : uint8_t { kAny, kZeroed };

// `size` must not be 0.
Block allocate(size_t size, Attrs attrs, Contents contents = Contents::kAny);

// For an alignment that is a power of two, and more than a page.
Block allocate_aligned(size_t size, size_t alignment, Attrs attrs, Contents contents);

}  // namespace dgcx::gcx
