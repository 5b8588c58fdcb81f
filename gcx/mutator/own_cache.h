#pragma once

#include "base/compiler.h"
#include "gcx/heap/thread_cache.h"

namespace dgcx::gcx {

// Leads to a thread's cache, or to none. None is a negative address, so that the addition which
// finds a part of the cache also tests for it.
class OwnCache {
 public:
  void set(ThreadCache* cache) {
    address_ = cache == nullptr ? kNone : address_of(&cache->front());
  }
  bool is(ThreadCache& cache) const { return address_ == address_of(&cache.front()); }

  // Each is null if there is no cache.
  [[gnu::always_inline]] Window* window_at(uint32_t place) const {
    return part<Window>(offsetof(Front, windows), place);
  }
  [[gnu::always_inline]] ArrayMemo::Entry* note_on(const std::byte* data) const {
    return part<ArrayMemo::Entry>(offsetof(Front, arrays), ArrayMemo::place_of(data));
  }

  // There must be one. Volatile, or the fast path would keep the address in a register for this.
  const TagMemo& tag_memo() const {
    return pointer_to<Front>(static_cast<const volatile uintptr_t&>(address_))->tags;
  }

 private:
  using Front = ThreadCache::Front;
  static constexpr uintptr_t kNone = uintptr_t{1} << 63;

  template <typename Part>
  [[gnu::always_inline]] Part* part(size_t first, uint32_t place) const {
    const uintptr_t address = address_ + place;
    if ((address & kNone) != 0) [[unlikely]]
      return nullptr;
    if (address == 0) __builtin_unreachable();
    return reinterpret_cast<Part*>(pointer_to(address) + first);
  }

  uintptr_t address_ = kNone;
};

// All that the fast path knows of a thread. None sends every allocation to the slow path.
inline DGCX_THREAD_LOCAL OwnCache t_cache;

}  // namespace dgcx::gcx
