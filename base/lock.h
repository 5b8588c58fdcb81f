#pragma once

#include "base/compiler.h"
#include "base/futex.h"

namespace dgcx {

// For rule "foreign locks".
inline DGCX_THREAD_LOCAL uint8_t t_locks_held = 0;

// A mutex that spins briefly and then sleeps. It has no destructor and no owner, so it can be a
// global and can be released in the child of a fork.
class Lock {
 public:
  bool try_lock() {
    uint32_t expected = kFree;
    // Acquire: pairs with unlock(), or this thread could read what the last holder replaced.
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) return false;
    ++t_locks_held;
    return true;
  }

  void lock() {
    if (!try_lock()) lock_contended();
  }

  bool try_lock_for(Duration timeout) {
    const Duration deadline = now() + timeout;
    while (!try_lock_as_contended()) {
      if (!futex_wait_for(state_, kContended, deadline - now())) return false;
    }
    return true;
  }

  void unlock() {
    --t_locks_held;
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
    ++t_locks_held;
    return true;
  }

  [[gnu::noinline]] void lock_contended() {
    if (spin_until([this] { return !is_held() && try_lock(); })) return;
    while (!try_lock_as_contended()) futex_wait(state_, kContended);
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
