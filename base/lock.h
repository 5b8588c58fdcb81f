#pragma once

#include "base/futex.h"

namespace dgcx {

// A mutex that spins briefly and then sleeps. It has no destructor and no owner, so it can be a
// global and can be released in the child of a fork.
class Lock {
 public:
  bool try_lock() {
    uint32_t expected = kFree;
    // Acquire: pairs with unlock(), or this thread could read what the last holder replaced.
    return state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire);
  }

  void lock() {
    if (!try_lock()) lock_contended();
  }

  bool try_lock_for(Duration timeout) {
    while (state_.exchange(kContended, std::memory_order_acquire) != kFree) {
      if (!futex_wait_for(state_, kContended, timeout)) return false;
    }
    return true;
  }

  void unlock() {
    if (state_.exchange(kFree, std::memory_order_release) == kContended) futex_wake(state_, 1);
  }

  // Whether any thread holds the lock. For assertions.
  bool is_held() const { return state_.load(std::memory_order_relaxed) != kFree; }

  // In the child of a fork, where the holder may not exist.
  void reset() { state_.store(kFree, std::memory_order_relaxed); }

 private:
  enum : uint32_t { kFree, kHeld, kContended };

  [[gnu::noinline]] void lock_contended() {
    if (spin_until([this] { return !is_held() && try_lock(); })) return;
    while (state_.exchange(kContended, std::memory_order_acquire) != kFree) {
      futex_wait(state_, kContended);
    }
  }

  Futex state_{kFree};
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
