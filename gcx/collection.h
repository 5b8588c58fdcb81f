// Starting collections. Nothing happens on a thread that the host does not allow to collect.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dgcx::gcx {

enum class Cause : uint8_t {
  kGrowth,         // Skipped if another thread's collection has made room meanwhile.
  kStress,         // As kGrowth, but never skipped.
  kExplicit,       // Returns with the finalizers run and the heap swept.
  kExplicitMinor,  // As kExplicit, but minor if that is possible.
  kOutOfMemory,    // As kExplicit, but does not wait for a finalizer that is stuck.
  kShutdown,       // Finalizes what only stacks and TLS hold, and reclaims nothing.
  kProfile,        // Tells a profile what is live at the end. Runs no finalizer.
};

// The way into every collection: puts the caller's registers on its stack, and calls fullcollect().
void fullcollectshell(Cause cause);

// Suspends, marks, resumes, finalizes and sweeps; or, for an automatic cause, does whichever pause
// is next. The stack from `stack_top` up is scanned.
void fullcollect(Cause cause, uintptr_t stack_top);

// Whether this thread may collect and run finalizers. It may not inside an observer.
bool may_collect_now();

// The work that a thread does for the collector before it takes this many bytes from the heap:
// marking, finalizers, and any collection that is due.
void pay_dues(size_t bytes);

// Applies the host's settings, so that a mode which cannot work says so at once.
void start_tracking_if_asked();

// A pause that marks nothing, and only lets the host forget the blocks that were freed explicitly.
void recycle_quarantine();

}  // namespace dgcx::gcx
