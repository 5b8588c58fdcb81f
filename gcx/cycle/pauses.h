// Stops the world for a cycle's steps, and sees that all who care hear of it afterwards.
//
// Whatever can be done with the world running is: the last sweep is finished before the first
// pause, and the accounts, the next plan and the listener all come after a pause.
#pragma once

#include "gcx/cycle/ledger.h"
#include "gcx/cycle/observers.h"
#include "gcx/cycle/planner.h"
#include "gcx/policy/breather.h"

namespace dgcx::gcx {

class Pauses {
 public:
  constexpr Pauses(const Setup& setup, Heap& heap, MarkingTeam& markers,
                   CollectionLock& collection_lock, World& world, Footprint& footprint,
                   Cycle& cycle, Planner& planner, Ledger& ledger, Observers& observers)
      : setup_(setup),
        heap_(heap),
        markers_(markers),
        collection_lock_(collection_lock),
        world_(world),
        footprint_(footprint),
        cycle_(cycle),
        planner_(planner),
        ledger_(ledger),
        observers_(observers) {}

  // Before any pause, holding no lock.
  void give_other_threads_a_breather() const { breather_.wait(); }

  // As the steps of a Cycle. These need the collection lock and Host::hold_roots(), and scan the
  // calling thread's stack from `stack_top` up.
  CycleReport* begin_cycle(const Order& order, uintptr_t stack_top);
  CycleReport* try_to_finish_cycle(unsigned helpers, uintptr_t stack_top);

  // No lock. A pause that marks nothing, and only lets the host forget the blocks that were freed.
  void recycle_quarantine();
  bool is_quarantine_worth_a_pause(size_t allowance) const;

  // With no lock but the collection lock, if any.
  Status status();

 private:
  using Step = FunctionRef<CycleReport*(Pause&)>;

  CycleReport* run(uintptr_t stack_top, Step step);
  void close_cycle(CycleReport& report, Duration last_pause);

  const Setup& setup_;
  Heap& heap_;
  MarkingTeam& markers_;
  CollectionLock& collection_lock_;
  World& world_;
  Footprint& footprint_;
  Cycle& cycle_;
  Planner& planner_;
  Ledger& ledger_;
  Observers& observers_;
  Breather breather_;
  Duration cycle_start_{};
  Duration longest_pause_{};  // Of this cycle.
};

}  // namespace dgcx::gcx
