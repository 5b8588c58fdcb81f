// What the collector keeps for each thread that allocates.
#pragma once

#include "base/compiler.h"
#include "gcx/heap/thread_cache.h"
#include "record/sampler.h"
#include "thread/registry.h"

namespace dgcx::gcx {

// Only used while allocations are watched.
struct Watching {
  size_t unwatched_bytes;
  size_t unsampled_bytes;  // Stands in for those while every allocation is watched.
  Sampler sampler;
};

// A thread's state goes here and not in static TLS, of which a library that is opened late gets
// little.
struct Mutator {
  size_t bytes_at_last_collection;  // Tells which threads are allocating.
  size_t outgrown_size;             // Of the last block that could not be extended in place.
  ThreadCache cache;
  Watching watching;
};

inline DGCX_THREAD_LOCAL Mutator* t_mutator = nullptr;

// The calling thread's mutator, made if need be. Null without memory.
Mutator* own_mutator();

// Only gets the memory for it. False without.
bool reserve_own_mutator();

// Empties the calling thread's cache.
void return_own_spans();
// Also makes its next allocation count as its first.
void release_own_mutator();

// Gate closed. Calls visit(const thread::Member&, Mutator&).
template <typename Visit>
void for_each_mutator(Visit visit) {
  for (thread::Member* member = thread::first_member(); member != nullptr; member = member->next) {
    if (member->client != nullptr) visit(*member, *static_cast<Mutator*>(member->client));
  }
}

// By every thread, ever. Gate closed.
size_t total_allocated_bytes();

inline size_t bytes_allocated_by_this_thread() {
  return t_mutator == nullptr ? 0 : t_mutator->cache.allocated_bytes();
}

}  // namespace dgcx::gcx
