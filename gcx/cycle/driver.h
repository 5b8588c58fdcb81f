// Takes cycles through their pauses, and accounts for them. Those need the collection lock.
// The calling thread's stack is scanned from `stack_top` up.
#pragma once

#include "gcx/cycle/cycle.h"

namespace dgcx::gcx {

// Starting a thread calls malloc, so these come before and after a pause, with no lock held. They
// do nothing without the turn.
void start_tracking_if_planned();
void start_markers_for(CycleKind kind);
void start_threads_after_pause();

// Returns a plan that can be followed, and gives up on write tracking if that has been refused.
Plan prepare_plan();

// A full cycle in one pause. Like the next two, it replaces a concurrent one that is under way.
CycleResult collect_in_one_pause(CycleKind kind, uintptr_t stack_top);

// Becomes full if there is any doubt about what was written. Given a runway, it goes on beside the
// program if it would take long.
void collect_minor(const Runway* runway, uintptr_t stack_top);

void begin_concurrent_cycle(const Runway& runway, uintptr_t stack_top);
// If that would take long, the cycle goes on beside the program instead.
void try_to_finish_concurrent_cycle(uintptr_t stack_top);

// Before any pause, holding no lock.
void give_other_threads_a_breather();

}  // namespace dgcx::gcx
