// Runs finalizers.
//
// Rule "one finalizer at a time". They run on a program thread that holds none of the collector's
// other locks, so they may allocate, collect and throw. Inside one, nothing waits for the queue.
// After a throw, the rest stay queued for the next thread that comes by.
#pragma once

#include <array>

#include "base/compiler.h"
#include "gcx/finalizer_queue.h"
#include "gcx/heap/heap.h"
#include "gcx/host.h"

namespace dgcx::gcx {

inline DGCX_THREAD_LOCAL bool t_in_finalizer = false;

class Finalizers {
 public:
  enum class IfBusy : uint8_t {
    kLeave,  // The thread that is running finalizers will get to them.
    // Wait for that thread while it makes progress, so that allocation cannot outrun it for ever.
    kThrottle,
    kWait,
  };

  explicit constexpr Finalizers(Heap& heap) : heap_(heap) {}

  // Sets memory aside, so that run_selected() can always make progress.
  bool open() { return selected_.reserve(1); }

  FinalizerQueue& queue() { return queue_; }
  bool has_pending() const {
    return queue_.size() != 0 || unfinished_.load(std::memory_order_relaxed);
  }

  // Runs up to about `most` of the finalizers that are queued now, and none that they cause to be.
  void run_pending(Host& host, IfBusy if_busy, size_t most = SIZE_MAX);

  // Finalizes and then frees every finalizable block that `selects` accepts, reachable or not.
  // `selects` runs under the heap lock.
  void run_selected(Host& host, FunctionRef<bool(const Block&)> selects,
                    FunctionRef<void(const Block&)> free);

  // For a host whose exception has left a finalizer without running cleanups.
  void end_turn();

  // Drops every finalizer without running it, because its code is gone.
  void cancel_all();

  // World stopped.
  void scan(Host& host, RootSink& sink) const;

  // In the child of a fork.
  void forget_other_threads();

 private:
  bool take_turn(IfBusy if_busy);
  template <typename Body>
  void during_turn(Body body);
  void run_queue(Host& host, size_t most);
  void run_batch(Host& host);
  bool select(FunctionRef<bool(const Block&)> selects);

  Heap& heap_;
  FinalizerQueue queue_;

  Lock turn_;  // Guards the rest, which a collector also reads with the world stopped.
  std::array<Block, 128> batch_{};
  size_t batch_next_ = 0;
  size_t batch_size_ = 0;
  MappedVector<Block> selected_;  // Resized under the heap lock.

  std::atomic<bool> unfinished_{false};  // A throw left part of the batch.
  std::atomic<size_t> progress_{0};
};

}  // namespace dgcx::gcx
