#include "gcx/finalizers.h"

#include <utility>

#include "base/message.h"
#include "base/unwind.h"

namespace dgcx::gcx {

bool Finalizers::take_turn(IfBusy if_busy) {
  // A finalizer that makes no progress for this long may be waiting for the calling thread.
  constexpr auto kPatience = std::chrono::milliseconds(20);
  if (turn_.try_lock()) return true;
  switch (if_busy) {
    case IfBusy::kLeave:
      return false;
    case IfBusy::kThrottle:
      for (size_t seen = SIZE_MAX; std::exchange(seen, progress_) != progress_;) {
        if (turn_.try_lock_for(kPatience)) return true;
      }
      return false;
    case IfBusy::kWait:
      turn_.lock();
  }
  return true;
}

// Runs body() as the finalizing thread. The turn ends however body() does, unless it is nested.
template <typename Body>
void Finalizers::during_turn(Body body) {
  if (std::exchange(t_in_finalizer, true)) return body();
  with_cleanup(body, [this] { end_turn(); });
}

void Finalizers::end_turn() {
  if (!std::exchange(t_in_finalizer, false)) return;
  unfinished_.store(batch_next_ != batch_size_, std::memory_order_relaxed);
  turn_.unlock();
}

void Finalizers::run_pending(Host& host, IfBusy if_busy, size_t most) {
  if (!t_in_finalizer && take_turn(if_busy)) during_turn([&] { run_queue(host, most); });
}

void Finalizers::run_queue(Host& host, size_t most) {
  run_batch(host);
  for (size_t batches = divide_up(std::min(queue_.size(), most), batch_.size()); batches != 0;
       --batches) {
    {
      const Locked locked(heap_.lock());
      batch_next_ = 0;
      batch_size_ = queue_.claim(heap_.supply().spans(), batch_);
    }
    run_batch(host);
  }
}

void Finalizers::run_batch(Host& host) {
  while (batch_next_ != batch_size_) {
    // A copy, which stays on this stack even if the finalizer comes back here and refills the
    // batch.
    const Block block = batch_[batch_next_++];
    progress_.store(progress_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    host.finalize(block);
  }
  std::fill_n(batch_.begin(), batch_size_, Block{});
  batch_next_ = batch_size_ = 0;
}

void Finalizers::run_selected(Host& host, FunctionRef<bool(const Block&)> selects,
                              FunctionRef<void(const Block&)> free) {
  if (!t_in_finalizer) take_turn(IfBusy::kWait);
  during_turn([&] {
    run_batch(host);  // Its blocks have lost kFinalize already, and could not be selected.
    const size_t first = selected_.size();
    const auto forget_selection = [&] {
      const Locked locked(heap_.lock());
      selected_.resize(first);
    };
    for (bool complete = false; !complete;) {
      complete = select(selects);
      if (!complete && selected_.size() == first) fatal("no memory left to run finalizers");
      with_cleanup(
          [&] {
            for (size_t i = first; i < selected_.size(); ++i) {
              const Block block = selected_[i];
              if ((heap_.change_attrs(block.base, 0, kFinalize) & kFinalize) != 0)
                host.finalize(block);
            }
            for (size_t i = first; i < selected_.size(); ++i) free(selected_[i]);
          },
          forget_selection);
    }
  });
}

// Returns false if some did not fit.
bool Finalizers::select(FunctionRef<bool(const Block&)> selects) {
  const Locked locked(heap_.lock());
  SpanTable& spans = heap_.supply().spans();
  bool complete = true;
  spans.for_each_slot(spans.finalizable(), [&](const Slot& slot) {
    if (!State::load(slot.state).has(kFinalize)) return;
    std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the refill of a run.
    if (complete && selects(slot.block())) complete = selected_.push_back(slot.block());
  });
  return complete;
}

void Finalizers::cancel_all() {
  const Locked turn(turn_);
  const Locked locked(heap_.lock());
  SpanTable& spans = heap_.supply().spans();
  spans.for_each_slot(spans.finalizable(), [](const Slot& slot) {
    if (State::load(slot.state).is_allocated())
      State::change(slot.state, 0, kFinalize | State::kDoomed);
  });
  queue_.claim(spans, batch_);  // Finds none, and so empties the queue.
  batch_next_ = batch_size_;
}

void Finalizers::scan(Host& host, RootSink& sink) const {
  constexpr char kKind[] = "the blocks being finalized";
  FinalizerQueue::scan(heap_.supply().spans(), sink);
  const auto keep = [&](const Block& claimed) {
    const Block block = heap_.find(claimed.base);
    if (!block) return;
    sink.add_pointer(kKind, block.base);
    // Without kFinalize, marking the block no longer leads to its extra reference.
    if ((block.attrs & kNoScan) != 0 && block.attrs == (claimed.attrs & ~kFinalize))
      sink.add_pointer(kKind, host.extra_reference()({block.base, block.size, claimed.attrs}));
  };
  std::for_each_n(batch_.begin(), batch_size_, keep);
  std::ranges::for_each(selected_, keep);
}

void Finalizers::forget_other_threads() {
  if (!t_in_finalizer) turn_.reset();
}

}  // namespace dgcx::gcx
