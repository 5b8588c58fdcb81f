#include "gcx/roots/finalizer_queue.h"

#include <utility>

namespace dgcx::gcx {

size_t FinalizerQueue::queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live) {
  span_ = group_ = 0;
  size_t bytes = 0;
  spans.for_each_span(spans.finalizable(), [&](PageIndex span) {
    if (!among.test(span)) return;
    const Finalizable found = doom_dead_states(spans.states(span), live);
    if (!found.any) spans.finalizable().clear(span);
    if (found.newly_doomed != 0) spans.doomed().set(span);
    bytes += found.newly_doomed * spans[span].block_size();
  });
  return bytes;
}

size_t FinalizerQueue::claim(SpanTable& spans, std::span<Block> room) {
  const size_t end = spans.page_count();
  size_t count = 0;
  while (count < room.size()) {
    const size_t next = spans.doomed().next_set(span_, end);
    if (next == end) break;
    if (std::exchange(span_, next) != next) group_ = 0;
    count += claim_in_span(spans, room.subspan(count));
  }
  return count;
}

size_t FinalizerQueue::claim_in_span(SpanTable& spans, std::span<Block> room) {
  const size_t blocks = spans[span_].layout().blocks;
  size_t count = 0;
  for (; group_ < blocks; group_ += kGroupSlots) {
    const Slot first = spans.slot(span_, group_);
    uint64_t queued = queued_slots(first.state, std::min(kGroupSlots, blocks - group_));
    for (; queued != 0; queued &= queued - 1) {
      if (count == room.size()) return count;
      const Slot slot = first.after(std::countr_zero(queued));
      const State state = State::load(slot.state);
      __builtin_prefetch(slot.base, 1);
      room[count++] = {slot.base, slot.size, state.attrs()};
      state.without(kFinalize).store(slot.state);
    }
  }
  spans.doomed().clear(span_);
  return count;
}

void FinalizerQueue::reprieve(SpanTable& spans) {
  spans.doomed().clear_range(span_, spans.page_count());
  spans.for_each_slot(spans.starts(), [](const Slot& slot) {
    const State state = State::peek(slot.state);
    if (state.is_allocated() && state.has(State::kDoomed))
      State::change(slot.state, 0, State::kDoomed);
  });
}

}  // namespace dgcx::gcx
