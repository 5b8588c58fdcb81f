#pragma once

#include <pthread.h>

#include "base/lock.h"

namespace dgcx {

// A Lock that its holder may take again.
class ReentrantLock {
 public:
  explicit constexpr ReentrantLock(Rank rank) : lock_(rank) {}

  // Relaxed: only a thread's own store can make it see itself here.
  bool is_mine() const { return owner_.load(std::memory_order_relaxed) == pthread_self(); }

  void lock() {
    if (!is_mine()) lock_.lock();
    take();
  }

  bool try_lock_for(Duration timeout) {
    if (!is_mine() && !lock_.try_lock_for(timeout)) return false;
    take();
    return true;
  }

  void unlock() {
    if (--depth_ != 0) return;
    owner_.store({}, std::memory_order_relaxed);
    lock_.unlock();
  }

  // For a holder that has stopped every thread that could want another lock. It may then take any.
  void set_aside() const { note_released(lock_.rank()); }

 private:
  void take() {
    owner_.store(pthread_self(), std::memory_order_relaxed);
    ++depth_;
  }

  Lock lock_;
  std::atomic<pthread_t> owner_{};
  unsigned depth_ = 0;
};

}  // namespace dgcx
