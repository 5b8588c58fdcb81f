// Rule "lock order". A thread takes locks only in the order of this list, so no two threads can
// each wait for the other. A checked build asserts that at every lock.
//
// Rule "foreign locks" is the top of the list. A stopped thread may hold any lock that is not
// dgcx's, and so may a thread that is waiting for one of dgcx's. So those come before all of
// dgcx's, and every build asserts that.
#pragma once

#include <bit>
#include <cstdint>

#include "base/compiler.h"
#include "base/message.h"

namespace dgcx {

enum class Rank : uint8_t {
  kProgram,  // Whatever its code takes. Another thread's turn may be running that code.
  kLoader,
  kStdio,
  kMalloc,  // And the others that libc takes around malloc(), as in pthread_create() and atexit().

  kLoadedRuntimes,
  kDisposeEvents,
  kCollection,
  kPacer,
  kListener,
  kGate,  // Being inside it, or holding the registry's lock, as whoever closes it does.
  kTypeNames,
  kRounds,
  kCommons,
  kGrowth,
  kHeap,
  kRoots,
  kWeakReferences,
  kThreadList,  // The host's, which may be a foreign lock. It is held for a pause, as on stock.
  kSpareMarkers,
  kBacklog,
};

// A bit for the rank of each lock that this thread holds.
inline DGCX_THREAD_LOCAL uint32_t t_held_ranks = 0;

constexpr uint32_t bit_of(Rank rank) { return uint32_t{1} << static_cast<int>(rank); }

inline void note_taken(Rank rank) { t_held_ranks |= bit_of(rank); }
inline void note_released(Rank rank) { t_held_ranks &= ~bit_of(rank); }

// Before anything that may wait for a lock of this rank.
inline void expect_to_take(Rank rank) {
  if ((kIsCheckedBuild || rank <= Rank::kMalloc) && t_held_ranks >= bit_of(rank)) [[unlikely]] {
    fatal("internal error: a lock of rank %d is taken under one of rank %d", static_cast<int>(rank),
          static_cast<int>(std::bit_width(t_held_ranks)) - 1);
  }
}

}  // namespace dgcx
