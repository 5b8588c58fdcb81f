#include "gcx/roots/finalizers.h"

#include <utility>

#include "base/message.h"
#include "base/unwind.h"
#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {

size_t Finalizers::queue_dead_blocks(const Bitmap& among, Colour live) {
  DGCX_CHECK(can_run());
  const size_t bytes = queue_.queue_dead_blocks(heap_.supply().spans(), among, live);
  if (bytes != 0) expect();
  return bytes;
}

template <typename Body>
void Finalizers::as_finalizer(Body body) {
  expect_to_take(Rank::kProgram);
  if (std::exchange(t_in_finalizer, true)) return body();
  are_pending_ = true;
  with_cleanup(
      [&] {
        body();
        finish();
      },
      [this] {
        if (t_in_finalizer && t_has_turn) abandon();
        t_in_finalizer = false;
      });
}

void Finalizers::finish() {
  batch_ = {};  // The host may scan it as static data.
  batch_next_ = batch_size_ = 0;
  are_pending_ = false;
  t_in_finalizer = false;
}

void Finalizers::abandon() {
  if (!are_pending_) return;
  for (const Block& block : std::span(batch_.data() + batch_next_, batch_size_ - batch_next_))
    heap_.change_attrs(block.base, kFinalize, 0);
  {
    const Locked locked(heap_.lock());
    queue_.reprieve(heap_.supply().spans());
  }
  finish();
}

void Finalizers::run_queued() {
  if (!can_run() || !are_pending_) return;
  as_finalizer([&] {
    while (claim_batch())
      are_timed_.load(std::memory_order_relaxed) ? run_timed_batch() : run_batch();
  });
}

bool Finalizers::claim_batch() {
  const Locked locked(heap_.lock());
  batch_next_ = 0;
  batch_size_ = queue_.claim(heap_.supply().spans(), batch_);
  return batch_size_ != 0;
}

// Each is timed by itself only while that costs little beside it.
void Finalizers::run_timed_batch() {
  constexpr Duration kQuick = std::chrono::nanoseconds(500);
  const size_t size = batch_size_;
  Duration start = now();
  Duration total{};
  while (batch_next_ < batch_size_) {
    const size_t count = were_quick_ ? batch_size_ - batch_next_ : 1;
    const void* type = setup_.host->type_of(batch_[batch_next_]);
    run_until(batch_next_ + count);
    const Duration time = now() - start;
    total += time;
    setup_.listener->after_finalizers(type, count, time);
    start = now();
  }
  were_quick_ = total < kQuick * size;
  run_batch();
}

void Finalizers::run_batch() {
  run_until(batch_size_);
  batch_next_ = batch_size_ = 0;
}

void Finalizers::run_until(size_t end) {
  Host& host = *setup_.host;
  Turns& turns = turns_;
  while (batch_next_ < end && batch_next_ < batch_size_) {
    // A copy, which stays on this stack even if the finalizer comes back here and clears the batch.
    const Block block = batch_[batch_next_++];
    turns.note_progress();
    host.finalize(block);
  }
}

void Finalizers::run_selected(FunctionRef<bool(const Block&)> selects,
                              FunctionRef<void(const Block&)> free) {
  turns_.during([&] {
    as_finalizer([&] {
      run_batch();  // Its blocks have lost kFinalize already, and could not be selected.
      const size_t first = selected_.size();
      for (bool complete = false; !complete;) {
        complete = select(selects);
        if (!complete && selected_.size() == first) fatal("no memory left to run finalizers");
        run_selection(first, free);
      }
    });
  });
}

void Finalizers::run_selection(size_t first, FunctionRef<void(const Block&)> free) {
  with_cleanup(
      [&] {
        for (size_t i = first; i < selected_.size(); ++i) {
          const Block block = selected_[i];
          if ((heap_.change_attrs(block.base, 0, kFinalize) & kFinalize) != 0)
            setup_.host->finalize(block);
        }
        for (size_t i = first; i < selected_.size(); ++i) free(selected_[i]);
      },
      [&] {
        const Locked locked(heap_.lock());
        selected_.resize(first);
      });
}

// Returns false if some did not fit.
bool Finalizers::select(FunctionRef<bool(const Block&)> selects) {
  const Locked locked(heap_.lock());
  SpanTable& spans = heap_.supply().spans();
  bool complete = true;
  spans.for_each_slot(spans.finalizable(), [&](const Slot& slot) {
    if (!State::load(slot.state).has(kFinalize)) return;
    std::atomic_thread_fence(std::memory_order_acquire);  // Pairs with the refill of a window.
    if (complete && selects(slot.block())) complete = selected_.push_back(slot.block());
  });
  return complete;
}

void Finalizers::cancel_all() {
  DGCX_CHECK(heap_.lock().is_held());
  SpanTable& spans = heap_.supply().spans();
  spans.for_each_span(spans.finalizable(), [&](PageIndex span) {
    for (StateVector& states : vectors_of(spans.states(span))) states &= uint8_t{0xff ^ kFinalize};
  });
  // What has yet to be handed out keeps the finalizer that it will be asked for with.
  mutators_.colour_reserved(Colour::kYoung);
  batch_next_ = batch_size_;
}

void Finalizers::for_each_root(FunctionRef<void(const void*)> visit) const {
  for_each_queued([&](const Block& block) { visit(block.base); });
  const auto keep = [&](const Block& claimed) {
    const Block block = heap_.spans().find(claimed.base);
    if (!block) return;
    visit(block.base);
    // Without kFinalize, marking the block no longer leads to its extra reference.
    if (scan_for(claimed.attrs) == Scan::kExtraReference &&
        block.attrs == (claimed.attrs & ~kFinalize))
      visit(setup_.host->extra_reference()({block.base, block.size, claimed.attrs}));
  };
  std::for_each_n(batch_.begin(), batch_size_, keep);
  std::ranges::for_each(selected_, keep);
}

}  // namespace dgcx::gcx
