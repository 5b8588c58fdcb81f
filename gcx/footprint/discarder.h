// Gives free pages back to the system, a step at a time and outside the heap lock.
//
// Whole chunks are unmapped, so that they count against no limit. The rest keep their addresses.
#pragma once

#include "base/function_ref.h"
#include "gcx/heap/heap.h"

namespace dgcx::gcx {

// Any thread may call anything, without the heap's locks.
class Discarder {
 public:
  explicit constexpr Discarder(Heap& heap) : heap_(heap) {}

  // Finishes the sweep. The pages that are then free count as idle, each until it is used.
  void mark_idle();
  // Spares the lowest `kept_bytes`, which the heap will use first. Asks goes_on() before each step,
  // with no lock held.
  void discard_idle(size_t kept_bytes, FunctionRef<bool()> goes_on);
  void discard_all();

 private:
  Heap& heap_;
};

}  // namespace dgcx::gcx
