// The collector's parts in this process. None has a destructor, because programs allocate and
// collect during and after exit().
//
// Lock order: Finalizers' turn, g_collection_lock, the gate (with the registry lock), the growth
// lock, the heap lock, the roots lock, the host's thread list.
#pragma once

#include <type_traits>

#include "gcx/finalizers.h"
#include "gcx/heap/heap.h"
#include "gcx/host.h"
#include "gcx/mark/marking_team.h"
#include "gcx/pacer.h"
#include "gcx/roots.h"

namespace dgcx::gcx {

inline constinit Heap g_heap;
inline constinit Roots g_roots;
inline constinit Finalizers g_finalizers(g_heap);
inline constinit MarkingTeam g_markers;
inline constinit Pacer g_pacer;
inline constinit Host* g_host = nullptr;

// Held by the thread that is collecting.
inline constinit Lock g_collection_lock;

// Sets the collector up to serve `host`. False if there is no room for a heap. A later call changes
// the host and keeps the heap; no other thread may be using the collector then.
bool start(Host& host);

// The host's settings, which the first call applies. Not while the world is stopped.
const Tuning& tuning();

}  // namespace dgcx::gcx
