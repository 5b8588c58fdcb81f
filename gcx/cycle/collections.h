// The way into every collection, and all of it that the collecting thread does outside the pause.
//
// That is whatever may take a foreign lock, and so can hold none of dgcx's: starting threads,
// telling observers and running finalizers. It comes in two turns. The first gets ready. The second
// is the pause and its finalizers, and begins only once the host has kept the roots from being
// unmapped. Another thread may collect in between, so the second asks again whether it is needed.
#pragma once

#include "gcx/cycle/background.h"
#include "gcx/cycle/pauses.h"

namespace dgcx::gcx {

class Collections {
 public:
  constexpr Collections(const Setup& setup, Heap& heap, Pacer& pacer, MarkingTeam& markers,
                        Turns& turns, CollectionLock& collection_lock, Finalizers& finalizers,
                        Footprint& footprint, const Cycle& cycle, Background& background,
                        Planner& planner, Observers& observers, Pauses& pauses)
      : setup_(setup),
        heap_(heap),
        pacer_(pacer),
        markers_(markers),
        turns_(turns),
        collection_lock_(collection_lock),
        finalizers_(finalizers),
        footprint_(footprint),
        cycle_(cycle),
        background_(background),
        planner_(planner),
        observers_(observers),
        pauses_(pauses) {}

  // Everything here is for a thread that holds no lock, outside the gate.

  bool may_collect_now() const { return setup_.host->may_collect() && !t_in_observer; }

  // Puts the caller's registers on its stack, and calls fullcollect(). Returns whether memory was
  // kept for finalizers' sake, which a further collection would free.
  bool fullcollectshell(Cause cause);

  // The work that a thread does for the collector before it takes this many bytes from the heap:
  // marking, and any pause that is due.
  void pay_dues(size_t bytes) {
    if (bytes >= Planner::kHugeRequest) planner_.note_huge_request(bytes);
    if (planner_.is_due() || cycle_.is_under_way()) [[unlikely]]
      pay_dues_now(bytes);
  }

  // As disable_collections() in gcx/collector.h.
  void disable();

 private:
  // Of a cycle that has ended, or else zeros.
  struct Yield {
    size_t scanned_bytes = 0;
    size_t kept_for_finalizers = 0;
  };

  void pay_dues_now(size_t bytes);
  bool sweep_ahead(size_t bytes);
  // Suspends, marks, resumes, finalizes and sweeps; or, for an automatic cause, does whichever
  // pause is next. The stack from `stack_top` up is scanned.
  bool fullcollect(Cause cause, uintptr_t stack_top);
  Yield collect_once(Cause cause, uintptr_t stack_top, Duration entered);
  bool is_still_due_when_free();
  bool get_ready(Cause cause);
  std::optional<Yield> pause_if_wanted(Cause cause, uintptr_t stack_top);
  void start_threads_after_pause();

  const Setup& setup_;
  Heap& heap_;
  Pacer& pacer_;
  MarkingTeam& markers_;
  Turns& turns_;
  CollectionLock& collection_lock_;
  Finalizers& finalizers_;
  Footprint& footprint_;
  const Cycle& cycle_;
  Background& background_;
  Planner& planner_;
  Observers& observers_;
  Pauses& pauses_;
};

}  // namespace dgcx::gcx
