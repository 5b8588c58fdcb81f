// Starting collections. Nothing happens on a thread that the host does not allow to collect.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dgcx::gcx {

enum class Cause : uint8_t {
  kGrowth,         // Skipped if collections have been disabled, or room has been made, meanwhile.
  kStress,         // As kGrowth, but skipped only for the first reason.
  kExplicit,       // Returns with the heap swept.
  kExplicitMinor,  // As kExplicit, but minor if that is possible.
  kOutOfMemory,    // Full, and leaves the sweep to be done.
  kShutdown,       // Finalizes what only stacks and TLS hold, and reclaims nothing.
  kProfile,        // Tells a profile what is live at the end. Runs no finalizer.
};

// The way into every collection: puts the caller's registers on its stack, and calls fullcollect().
// Returns whether memory was kept for finalizers' sake, which a further collection would free.
bool fullcollectshell(Cause cause);

// Suspends, marks, resumes, finalizes and sweeps; or, for an automatic cause, does whichever pause
// is next. The stack from `stack_top` up is scanned.
bool fullcollect(Cause cause, uintptr_t stack_top);

// Whether this thread may collect and run finalizers. It may not inside an observer.
bool may_collect_now();

// The work that a thread does for the collector before it takes this many bytes from the heap:
// marking, and any collection that is due. That waits for the finalizers of the one before.
void pay_dues(size_t bytes);

// Holds off automatic collections until as many calls of the second. Returns once no finalizer that
// one of them has found is left to run.
void disable_collections();
void enable_collections();

// Applies the host's settings, so that a mode which cannot work says so at once.
void start_tracking_if_asked();

// A pause that marks nothing, and only lets the host forget the blocks that were freed explicitly.
void recycle_quarantine();

}  // namespace dgcx::gcx
