#pragma once

#include <atomic>

#include "base/lock.h"
#include "gcx/sizing.h"

namespace dgcx::gcx {

// Decides when an automatic collection is due. Any thread may call anything.
class Pacer {
 public:
  // Calls nest.
  void disable() { disabled_.fetch_add(1, std::memory_order_relaxed); }
  void enable() { disabled_.fetch_sub(1, std::memory_order_relaxed); }
  // As on stock, an enable() too many also disables, until a disable() makes up for it.
  bool is_enabled() const { return disabled_.load(std::memory_order_relaxed) == 0; }

  ptrdiff_t allowance() const { return allowance_.load(std::memory_order_relaxed); }
  bool is_due(ptrdiff_t growth) const { return growth >= allowance() && is_enabled(); }

  // Calls change(SizingSettings&, HeapMeasurements&), and applies the policy to the result.
  template <typename Change>
  void update(Change change) {
    const Locked locked(lock_);
    change(settings_, measured_);
    allowance_.store(static_cast<ptrdiff_t>(allowed_growth(settings_, measured_)),
                     std::memory_order_relaxed);
  }

  // Not to be taken while the world is stopped.
  Lock& lock() { return lock_; }

 private:
  // Relaxed: a stale value only moves a collection by one refill.
  std::atomic<int> disabled_{0};
  std::atomic<ptrdiff_t> allowance_{0};

  Lock lock_;
  SizingSettings settings_;
  HeapMeasurements measured_;
};

}  // namespace dgcx::gcx
