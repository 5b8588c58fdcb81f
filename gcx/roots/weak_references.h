#pragma once

#include <atomic>

#include "base/address_map.h"
#include "base/function_ref.h"
#include "base/lock.h"

namespace dgcx::gcx {

// A pointer that does not keep its block alive, and becomes null before the block is finalized.
class WeakReference {
 public:
  // No lock. A thread that is stopped after the load has the pointer in a register, so it is a
  // root.
  void* get() const { return target_.load(std::memory_order_relaxed); }
  void clear() { target_.store(nullptr, std::memory_order_relaxed); }

 private:
  friend class WeakReferences;

  std::atomic<void*> target_;
  uintptr_t block_;  // 0 if it is in no block's list.
  WeakReference* next_;
  WeakReference* previous_;
};

// The references to each block form a list, so that freeing the block can clear them at once. They
// live in mapped memory, which nothing scans.
class WeakReferences {
 public:
  // `block` holds `target`, or is null for a target outside the heap. Null without memory.
  WeakReference* create(void* target, const void* block);
  void destroy(WeakReference* reference);

  void clear_for(const void* block) {
    // Relaxed: a reference that is made while its block is being freed is the program's own race.
    if (in_use_.load(std::memory_order_relaxed)) clear_listed(block);
  }

  // A collector holds this for the pause.
  constexpr Lock& lock() { return lock_; }
  void clear_dead(FunctionRef<bool(const void* block)> is_live);

 private:
  WeakReference* take_spare();
  void clear_listed(const void* block);
  void clear_list(uintptr_t block);

  Lock lock_{Rank::kWeakReferences};
  AddressMap<WeakReference*> lists_;
  WeakReference* spare_ = nullptr;
  std::atomic<bool> in_use_{false};
};

}  // namespace dgcx::gcx
