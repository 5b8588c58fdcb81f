// Runs finalizers.
//
// They run in the turn of the thread that found them dead, with none of the collector's locks held,
// so they may allocate, collect and throw. A collection inside one queues nothing more, and a throw
// leaves the rest for a later collection to find.
#pragma once

#include <array>

#include "base/compiler.h"
#include "gcx/mutator/mutators.h"
#include "gcx/mutator/turns.h"
#include "gcx/roots/finalizer_queue.h"

namespace dgcx::gcx {

inline DGCX_THREAD_LOCAL bool t_in_finalizer = false;

class Finalizers {
 public:
  constexpr Finalizers(const Setup& setup, Heap& heap, Turns& turns, const Mutators& mutators)
      : setup_(setup), heap_(heap), turns_(turns), mutators_(mutators) {}

  // Sets memory aside, so that run_selected() can always make progress.
  bool open() { return selected_.reserve(1); }

  // Whether this thread could run what a collection would queue.
  static bool can_run() { return t_has_turn && !t_in_finalizer; }

  // After either of these, run_queued() must follow in the same turn. The first makes queries wait
  // for that, even before anything is queued. The second is as in FinalizerQueue.
  void expect() { are_pending_ = true; }
  size_t queue_dead_blocks(const Bitmap& among, Colour live);
  template <typename Visit>
  void for_each_queued(Visit visit) const {
    FinalizerQueue::for_each_group(heap_.supply().spans(), [&](const Slot& first, uint64_t queued) {
      for_each_bit(queued, [&](size_t index) { visit(first.after(index).block()); });
    });
  }
  void run_queued();
  // For the listener.
  void time_them(bool is_on) { are_timed_.store(is_on, std::memory_order_relaxed); }

  // Returns once another thread has run the finalizers that are pending now.
  void await() const {
    // Acquire: pairs with finish(), or the caller could miss what the last finalizer wrote.
    if (are_pending_.load(std::memory_order_acquire)) [[unlikely]]
      turns_.wait();
  }

  // Finalizes and then frees every finalizable block that `selects` accepts, reachable or not.
  // `selects` runs under the heap lock.
  void run_selected(FunctionRef<bool(const Block&)> selects, FunctionRef<void(const Block&)> free);

  // For the thread that is running them, once it has been thrown out, or has vanished in a fork.
  void abandon();

  // Drops every finalizer without running it. Needs quiescence.
  void cancel_all();

  // World stopped. The blocks whose finalizers have yet to end, and what those will read.
  void for_each_root(FunctionRef<void(const void*)> visit) const;

 private:
  template <typename Body>
  void as_finalizer(Body body);
  void finish();
  bool claim_batch();
  void run_batch();
  void run_timed_batch();
  void run_until(size_t end);
  void run_selection(size_t first, FunctionRef<void(const Block&)> free);
  bool select(FunctionRef<bool(const Block&)> selects);

  const Setup& setup_;
  Heap& heap_;
  Turns& turns_;
  const Mutators& mutators_;
  std::atomic<bool> are_timed_{false};                            // Relaxed: it is only a wish.
  alignas(kCacheLineSize) std::atomic<bool> are_pending_{false};  // Every query reads it.

  // The turn guards the rest, which a collector also reads with the world stopped.
  alignas(kCacheLineSize) FinalizerQueue queue_;
  std::array<Block, 128> batch_{};
  size_t batch_next_ = 0;
  size_t batch_size_ = 0;
  bool were_quick_ = false;
  MappedVector<Block> selected_;  // Resized under the heap lock.
};

}  // namespace dgcx::gcx
