#include "gcx/finalizer_queue.h"

#include "gcx/heap/states.h"

namespace dgcx::gcx {

void FinalizerQueue::scan(RootSink& sink) const {
  sink.add_range("the finalizer queue", address_of(blocks_.begin() + head_),
                 address_of(blocks_.end()));
}

size_t FinalizerQueue::queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live,
                                         Marker& marker) {
  compact();
  // Marking from one dead block may reach another, so all are doomed before any is scanned.
  const size_t first_new = blocks_.size();
  size_t bytes = 0;
  bool ran_out_of_memory = false;
  spans.for_each_span(spans.finalizable(), [&](PageIndex span) {
    if (!among.test(span)) return;
    const Finalizable found = finalizable_in(spans.states(span), live);
    if (!found.any) spans.finalizable().clear(span);
    if (!found.dead) return;
    spans.for_each_slot(span, [&](const Slot& slot) {
      const State state = State::load(slot.state);
      if (!state.has(kFinalize) || state.colour() == live) return;
      if (blocks_.push_back(slot.base)) {
        state.with_colour(live).with(State::kDoomed).store(slot.state);
        bytes += slot.size;
      } else {
        ran_out_of_memory = true;
      }
    });
  });
  publish_size();

  for (size_t i = first_new; i < blocks_.size(); ++i)
    marker.add_marked_block(spans.find(blocks_[i]));
  if (ran_out_of_memory) {  // Those that did not fit live on until the next collection.
    spans.for_each_slot(spans.finalizable(), [&](const Slot& slot) {
      if (State::load(slot.state).has(kFinalize)) marker.add_root(slot.base);
    });
  }
  return bytes;
}

size_t FinalizerQueue::claim(const SpanTable& spans, std::span<Block> room) {
  const size_t end = std::min(head_ + room.size(), blocks_.size());
  size_t count = 0;
  for (; head_ < end; ++head_) {
    const Slot slot = spans.slot_of(blocks_[head_]);
    const State state = State::load(slot.state);
    if (!state.is_allocated() || !state.has(State::kDoomed)) continue;
    if (state.has(kFinalize)) room[count++] = {slot.base, slot.size, state.attrs()};
    state.without(State::kDoomed | kFinalize).store(slot.state);
  }
  publish_size();
  return count;
}

void FinalizerQueue::clear() {
  head_ = blocks_.size();
  publish_size();
}

void FinalizerQueue::compact() {
  if (head_ == 0) return;
  std::copy(blocks_.begin() + head_, blocks_.end(), blocks_.begin());
  blocks_.resize(blocks_.size() - head_);
  head_ = 0;
}

}  // namespace dgcx::gcx
