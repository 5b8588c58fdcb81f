// The caches that threads share once there are many.
//
// A cache holds a span for each size that its thread has ever used, and no other thread may take
// those back. That is a megabyte for a thread that serves one connection and then sleeps. So only
// the first few threads have their own at once. The others borrow from these, under a lock, until
// they have allocated enough to be worth a seat. Each seat costs more than the one before, so the
// memory in caches grows only with the square root of what the busiest thread has allocated.
#pragma once

#include <algorithm>
#include <array>

#include "arch/linux/machine.h"
#include "base/mapping.h"
#include "gcx/heap/thread_cache.h"

namespace dgcx::gcx {

class Commons {
 public:
  // Whether a thread that has allocated this much gets a seat. It must later leave it.
  bool try_to_seat(size_t allocated_bytes) {
    constexpr unsigned kLeastFreeSeats = 8;
    constexpr size_t kFirstPrice = 256 * kKiB;
    const unsigned seated = seated_.load(kAnyOrder);
    if (seated >= kLeastFreeSeats) {
      const size_t past_free = less(seated + 1, std::max(kLeastFreeSeats, 2 * cpus()));
      if (allocated_bytes < kFirstPrice * past_free * past_free) return false;
    }
    seated_.fetch_add(1, kAnyOrder);
    return true;
  }
  void leave_seat() { seated_.fetch_sub(1, kAnyOrder); }

  // Inside the gate. Returns take(ThreadCache&), or null without memory. A thread's number picks
  // the cache.
  template <typename Take>
  std::byte* borrow(unsigned thread_number, Take take) {
    Shared& shared = shared_[thread_number % shared_.size()];
    const Locked locked(shared.lock);
    if (shared.cache == nullptr)
      shared.cache = static_cast<ThreadCache*>(map_memory(sizeof(ThreadCache)));
    return shared.cache == nullptr ? nullptr : take(*shared.cache);
  }

  // Gate closed.
  void for_each(FunctionRef<void(ThreadCache&)> visit) const {
    for (const Shared& shared : shared_) {
      if (shared.cache != nullptr) visit(*shared.cache);
    }
  }

  // In the child of a fork, which may have caught another thread borrowing.
  void empty_after_fork(Heap& heap) {
    for (Shared& shared : shared_) shared.lock.reset();
    for_each([&](ThreadCache& cache) { cache.retire(heap); });
  }

 private:
  // A stale count only gives a seat a little early or late.
  static constexpr auto kAnyOrder = std::memory_order_relaxed;

  struct alignas(kCacheLineSize) Shared {
    Lock lock{Rank::kCommons};
    ThreadCache* cache = nullptr;
  };

  unsigned cpus() {
    if (cpus_.load(kAnyOrder) == 0) cpus_.store(arch::usable_cpus(), kAnyOrder);
    return cpus_.load(kAnyOrder);
  }

  std::atomic<unsigned> seated_{0};
  std::atomic<unsigned> cpus_{0};
  std::array<Shared, 4> shared_;
};

}  // namespace dgcx::gcx
