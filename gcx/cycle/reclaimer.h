// The end of a cycle, which cannot be taken back: what is not marked becomes free.
//
// Nothing is swept here. Whatever could still lead to a dead block is cut first: weak references,
// finalizers and the host's caches. Then the spans are only noted as unswept, for threads to sweep
// as they need room.
//
// What the dead finalizable blocks keep may be most of the heap. The program cannot reach it, so
// its threads are released before that is marked. The gate stays closed.
#pragma once

#include "gcx/cycle/trace.h"
#include "gcx/roots/weak_references.h"

namespace dgcx::gcx {

class Reclaimer {
 public:
  constexpr Reclaimer(const Setup& setup, Heap& heap, const Mutators& mutators,
                      WeakReferences& weak_references, Trace& trace)
      : setup_(setup),
        heap_(heap),
        mutators_(mutators),
        weak_references_(weak_references),
        trace_(trace) {}

  // For a trace that has just finished. Returns the bytes that are kept for finalizers' sake.
  size_t reclaim(Pause& pause, CycleKind kind, Cause cause);

 private:
  void start_sweep(const Quiescence& quiescence, CycleKind kind);

  const Setup& setup_;
  Heap& heap_;
  const Mutators& mutators_;
  WeakReferences& weak_references_;
  Trace& trace_;
};

}  // namespace dgcx::gcx
