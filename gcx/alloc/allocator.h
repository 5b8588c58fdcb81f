// The slow path of allocation. It tries, in order of cost:
//
//   1. the next window in the span that the thread has, which touches nothing shared
//   2. another span, after paying the collector its dues; the heap sweeps or grows to find one
//   3. full collections, once the heap can grow no more
//
// A large block starts at the second. A thread without a seat does the same in a shared cache.
#pragma once

#include "gcx/alloc/watcher.h"
#include "gcx/cycle/collections.h"

namespace dgcx::gcx {

class Allocator {
 public:
  constexpr Allocator(Heap& heap, const Pacer& pacer, Mutators& mutators, Footprint& footprint,
                      Planner& planner, Collections& collections, Watcher& watcher)
      : heap_(heap),
        pacer_(pacer),
        mutators_(mutators),
        footprint_(footprint),
        planner_(planner),
        collections_(collections),
        watcher_(watcher) {}

  // These are for a thread that holds no lock, outside the gate. Null or none without memory.
  Block allocate(const Request& request);

  // The calling thread's, made if need be.
  Mutator* own_mutator() {
    Mutator* self = Mutators::own();
    return self != nullptr ? self : admit_thread();
  }

 private:
  [[gnu::cold]] Mutator* admit_thread();
  std::byte* take_own(Mutator& self, SizeClass size_class, Attrs attrs);
  std::byte* borrow(Mutator& self, SizeClass size_class, Attrs attrs);
  Block allocate_small(Mutator& self, const Request& request);
  Block allocate_large(Mutator& self, const Request& request);
  template <typename Attempt>
  auto take_from_heap(size_t size, Attempt attempt);

  Heap& heap_;
  const Pacer& pacer_;
  Mutators& mutators_;
  Footprint& footprint_;
  Planner& planner_;
  Collections& collections_;
  Watcher& watcher_;
};

}  // namespace dgcx::gcx
