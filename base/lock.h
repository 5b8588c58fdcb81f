#pragma once

#include "base/futex.h"
#include "base/lock_order.h"

namespace dgcx {

// A mutex that spins briefly and then sleeps. It has no destructor and no owner, so it can be a
// global and can be released in the child of a fork.
class Lock {
 public:
  explicit constexpr Lock(Rank rank) : rank_(rank) {}

  Rank rank() const { return rank_; }

  bool try_lock() {
    uint32_t expected = kFree;
    // Acquire: pairs with unlock(), or this thread could read what the last holder replaced.
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) return false;
    note_taken(rank_);
    return true;
  }

  void lock() {
    expect_to_take(rank_);
    if (!try_lock()) lock_contended();
  }

  bool try_lock_for(Duration timeout) {
    expect_to_take(rank_);
    if (try_lock()) return true;
    const Duration deadline = now() + timeout;
    while (!try_lock_as_contended()) {
      if (!futex_wait_for(state_, kContended, deadline - now())) return false;
    }
    return true;
  }

  void unlock() {
    note_released(rank_);
    if (state_.exchange(kFree, std::memory_order_release) == kContended) futex_wake(state_, 1);
  }

  // Whether any thread holds the lock. For assertions.
  bool is_held() const { return state_.load(std::memory_order_relaxed) != kFree; }

  // In the child of a fork, where the holder may not exist.
  void reset() { state_.store(kFree, std::memory_order_relaxed); }

 private:
  enum : uint32_t { kFree, kHeld, kContended };

  bool try_lock_as_contended() {
    if (state_.exchange(kContended, std::memory_order_acquire) != kFree) return false;
    note_taken(rank_);
    return true;
  }

  [[gnu::noinline]] void lock_contended() {
    if (spin_until([this] { return !is_held() && try_lock(); })) return;
    while (!try_lock_as_contended()) futex_wait(state_, kContended);
  }

  Futex state_{kFree};
  Rank rank_;
};

// Holds a lock for a scope. Exceptions skip destructors here, so call nothing that can throw.
template <typename AnyLock>
class Locked {
 public:
  explicit Locked(AnyLock& lock) : lock_(lock) { lock_.lock(); }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;
  ~Locked() { lock_.unlock(); }

 private:
  AnyLock& lock_;
};

}  // namespace dgcx
