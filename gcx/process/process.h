// The collector's parts in this process. None has a destructor, because programs allocate and
// collect during and after exit().
#pragma once

#include <type_traits>

#include "base/reentrant_lock.h"
#include "gcx/cycle/observers.h"
#include "gcx/dirty/tracking.h"
#include "gcx/footprint/limits.h"
#include "gcx/footprint/scavenger.h"
#include "gcx/heap/heap.h"
#include "gcx/host.h"
#include "gcx/mark/marking_team.h"
#include "gcx/policy/pacer.h"
#include "gcx/roots/finalizers.h"
#include "gcx/roots/roots.h"
#include "gcx/roots/weak_references.h"

namespace dgcx::gcx {

inline constinit Heap g_heap;
inline constinit Roots g_roots;
inline constinit Finalizers g_finalizers(g_heap);
inline constinit MarkingTeam g_markers;
inline constinit Pacer g_pacer;
inline constinit Limits g_limits;
inline constinit Discarder g_discarder(g_heap);
inline constinit Scavenger g_scavenger(g_heap, g_discarder, g_pacer);
inline constinit Tracking g_tracking(g_heap);
inline constinit WeakReferences g_weak_references;
inline constinit Observers g_observers;
inline constinit Host* g_host = nullptr;

// Held for a pause, and for the accounts before and after it.
inline constinit ReentrantLock g_collection_lock{Rank::kCollection};

// Sets the collector up to serve `host`. False if there is no room for a heap. Threads may race to
// do that. A later call may change the host and keep the heap, if no other thread is using that.
bool start(Host& host);

// The host's code and data have been unloaded: drops its finalizers and roots.
void forget_host_data();

// The host's settings, which the first call applies. Not while the world is stopped.
const Tuning& tuning();
// The mode that the user, the host or the build asks for.
Mode chosen_mode();

}  // namespace dgcx::gcx
