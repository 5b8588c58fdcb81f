#pragma once

#include "gcx/alloc/allocator.h"

namespace dgcx::gcx {

// Rule "exact answers". A dead block that is kept for the finalizers' sake is there only for them.
[[gnu::always_inline]] inline Block find_in(const Heap& heap, const void* address) {
  return heap.find(address, [] { return t_in_finalizer; });
}

// Changes to blocks that exist. Each is as in gcx/collector.h.
class Blocks {
 public:
  constexpr Blocks(const Setup& setup, Heap& heap, const Pacer& pacer,
                   WeakReferences& weak_references, Scavenger& scavenger, Pauses& pauses,
                   const Watcher& watcher, Allocator& allocator)
      : setup_(setup),
        heap_(heap),
        pacer_(pacer),
        weak_references_(weak_references),
        scavenger_(scavenger),
        pauses_(pauses),
        watcher_(watcher),
        allocator_(allocator) {}

  Attrs change_attrs(const void* base, Attrs set, Attrs clear);
  void free(const void* base, Reuse reuse);
  void free_finalized(const void* base, Reuse reuse) { release(base, reuse, Doomed::kSeen); }
  size_t extend(const void* base, size_t least, size_t most);
  bool resize_in_place(const Block& block, size_t size);
  void clear_past(const Block& block, size_t size, size_t metadata);

 private:
  void release(const void* base, Reuse reuse, Doomed doomed);

  const Setup& setup_;
  Heap& heap_;
  const Pacer& pacer_;
  WeakReferences& weak_references_;
  Scavenger& scavenger_;
  Pauses& pauses_;
  const Watcher& watcher_;
  Allocator& allocator_;
};

}  // namespace dgcx::gcx
