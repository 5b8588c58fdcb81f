// A whole collector: every part, each given the parts that it uses. It only wires. A part uses none
// that is declared after it, so this is also the order in which to read them, from the end back.
#pragma once

#include <type_traits>

#include "gcx/alloc/blocks.h"

namespace dgcx::gcx {

struct Parts {
  Heap heap;
  Setup setup;
  Pacer pacer;

  Tracking tracking{setup, heap};
  MarkingTeam markers;

  ForkAlarm fork_alarm;
  Turns turns;
  CollectionLock collection_lock{fork_alarm};
  Mutators mutators{setup, heap, fork_alarm};

  Registrations registrations;
  WeakReferences weak_references;
  Finalizers finalizers{setup, heap, turns, mutators};
  RootSet roots{setup, registrations, finalizers, mutators};
  StandingRoots standing_roots{setup, heap, tracking, registrations};
  World world{setup,
              collection_lock,
              {&heap.backing().growth_lock(), &heap.lock(), &registrations.lock(),
               &weak_references.lock()}};

  Limits limits{setup};
  Discarder discarder{heap};
  Scavenger scavenger{setup, heap, discarder, pacer};
  Footprint footprint{heap, pacer, mutators, limits, discarder, scavenger};

  Changes changes{heap, tracking, standing_roots};
  Trace trace{setup, heap, tracking, markers, mutators, roots, standing_roots, finalizers, changes};
  Rounds rounds{heap, tracking, markers, changes, trace};
  Reclaimer reclaimer{setup, heap, mutators, weak_references, trace};
  Cycle cycle{tracking, changes, trace, rounds, reclaimer};
  Background background{setup, pacer, cycle};
  Planner planner{setup, heap, pacer, tracking, turns, collection_lock, limits, footprint, cycle};
  Ledger ledger{heap, collection_lock, world, mutators};
  Observers observers;
  Pauses pauses{setup,     heap,  markers, collection_lock, world,
                footprint, cycle, planner, ledger,          observers};
  Collections collections{setup,           heap,       pacer,     markers, turns,
                          collection_lock, finalizers, footprint, cycle,   background,
                          planner,         observers,  pauses};

  Watcher watcher{setup, heap};
  Allocator allocator{heap, pacer, mutators, footprint, planner, collections, watcher};
  Blocks blocks{setup, heap, pacer, weak_references, scavenger, pauses, watcher, allocator};
};

// Programs allocate and collect during and after exit().
static_assert(std::is_trivially_destructible_v<Parts>);

// This process's. Only the front door names it. Hidden, or each use would load its address first.
[[gnu::visibility("hidden")]] extern constinit Parts g_parts;

}  // namespace dgcx::gcx
