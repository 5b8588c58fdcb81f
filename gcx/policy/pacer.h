#pragma once

#include <atomic>

#include "base/lock.h"
#include "gcx/policy/schedule.h"

namespace dgcx::gcx {

// Applies the schedule: decides when an automatic collection is due. Any thread may call anything.
class Pacer {
 public:
  // Calls nest.
  void disable() { ++disabled_; }
  void enable() { --disabled_; }
  // As on stock, an enable() too many also disables, until a disable() makes up for it.
  bool is_enabled() const { return disabled_ == 0; }

  ptrdiff_t allowance() const { return allowance_.load(std::memory_order_relaxed); }

  // Given the heap's growth, and the part of the nursery that a minor collection would get rid of.
  bool is_due(ptrdiff_t growth, size_t nursery_bytes) const {
    return (growth >= allowance() ||
            nursery_bytes >= nursery_limit_.load(std::memory_order_relaxed)) &&
           is_enabled();
  }

  // Calls change(SizingSettings&, Schedule&), and returns the plan that follows.
  template <typename Change>
  Plan update(Change change) {
    const Locked locked(lock_);
    change(settings_, schedule_);
    const Plan plan = schedule_.plan(settings_);
    allowance_.store(static_cast<ptrdiff_t>(plan.allowance), std::memory_order_relaxed);
    nursery_limit_.store(plan.nursery_limit, std::memory_order_relaxed);
    return plan;
  }

  Plan plan() {
    return update([](SizingSettings& /*settings*/, Schedule& /*schedule*/) {});
  }

  // Not to be taken while the world is stopped.
  Lock& lock() { return lock_; }

 private:
  std::atomic<int> disabled_{0};  // Sequentially consistent: see Turns.
  // Relaxed: a stale value only moves a collection by one refill.
  std::atomic<ptrdiff_t> allowance_{0};
  std::atomic<size_t> nursery_limit_{SIZE_MAX};

  Lock lock_{Rank::kPacer};
  SizingSettings settings_;
  Schedule schedule_;
};

}  // namespace dgcx::gcx
