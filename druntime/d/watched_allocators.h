// The allocating methods for a program with a profile or snapshots. See record/watch.h.
#pragma once

#include "druntime/d/allocators.h"
#include "druntime/d/type_names.h"

namespace dgcx::druntime::gc {

inline const void* address_in(const void* result) { return result; }
inline const void* address_in(const BlkInfo& result) { return pointer_to(result.base_and_size[0]); }

template <auto kMethod>
[[gnu::noinline]] auto call_and_note(size_t size, uint32_t bits, const TypeInfo* type) {
  const gcx::WatchedAllocation watched(size);
  const auto result = kMethod(size, bits, type);
  note_typed(watched, address_in(result), bits, type);
  return result;
}

// For a vtable that is chosen because allocations are watched.
template <auto kMethod>
[[gnu::always_inline]] inline auto watched(size_t size, uint32_t bits, const TypeInfo* type) {
  if (gcx::exhausts_unwatched(size)) [[unlikely]]
    return call_and_note<kMethod>(size, bits, type);
  return kMethod(size, bits, type);
}

// For an entry that serves both cases.
template <auto kMethod>
[[gnu::always_inline]] inline auto watched_if_asked(size_t size, uint32_t bits,
                                                    const TypeInfo* type) {
  return gcx::must_watch(size) ? call_and_note<kMethod>(size, bits, type)
                               : kMethod(size, bits, type);
}

// A block that stays in place is no new allocation.
inline void* watched_realloc(void* base, size_t size, uint32_t bits, const TypeInfo* type) {
  if (!gcx::must_watch(size)) return realloc(base, size, bits, type);
  const gcx::WatchedAllocation watched(size);
  void* result = realloc(base, size, bits, type);
  if (result != base) note_typed(watched, result, bits, type);
  return result;
}

}  // namespace dgcx::druntime::gc
