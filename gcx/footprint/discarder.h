// Gives free pages back to the system, a range at a time and outside the heap lock.
//
// The kernel would fill a chunk's holes again in the background, to make a huge page of what is
// left. So the chunks from the first to the last that has holes get small pages, until the heap
// has grown back. One range for all of them keeps the number of mappings fixed.
#pragma once

#include "base/function_ref.h"
#include "gcx/heap/heap.h"

namespace dgcx::gcx {

// Any thread may call anything, without the heap lock.
class Discarder {
 public:
  explicit constexpr Discarder(Heap& heap) : heap_(heap) {}

  // Finishes the sweep. The pages that are then free count as idle, each until it is used.
  void mark_idle();
  // Spares the lowest `kept_bytes`, which the heap will use first. Each range is discarded by a
  // step that `run_step` must call, and which returns whether there was a range.
  using StepRunner = FunctionRef<bool(FunctionRef<bool()> step)>;
  void discard_idle(size_t kept_bytes, StepRunner run_step);
  void discard_all();

  void restore_huge_pages_if_regrown();

 private:
  bool discard_range(Pool pool, size_t& from);
  void keep_holes_in(size_t chunk);
  void advise(void (*advice)(uintptr_t, size_t), size_t first_chunk, size_t end_chunk) const;

  Heap& heap_;
  // Guarded by the heap lock.
  size_t first_holed_ = 0;
  size_t end_holed_ = 0;
  size_t discarded_pages_ = 0;  // Since there have been holes.
  size_t regrown_pages_ = 0;    // As many touched pages as would make up for half of those.
};

}  // namespace dgcx::gcx
