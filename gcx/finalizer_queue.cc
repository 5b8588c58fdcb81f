#include "gcx/finalizer_queue.h"

#include "gcx/heap/states.h"

namespace dgcx::gcx {
namespace {

// Calls visit(const Slot& first, uint64_t doomed) for each group of slots that may hold some.
template <typename Visit>
void for_each_doomed_group(SpanTable& spans, Visit visit) {
  spans.for_each_span(spans.doomed(), [&](PageIndex span) {
    const size_t blocks = spans[span].layout().blocks;
    for (size_t group = 0; group < blocks; group += kGroupSlots) {
      const Slot first = spans.slot(span, group);
      visit(first, doomed_slots(first.state, std::min(kGroupSlots, blocks - group)));
    }
  });
}

void mark_referents(const Slot& first, uint64_t doomed, Marker& marker) {
  // Neighbours are scanned as one.
  Block stretch;
  for_each_bit(doomed, [&](size_t index) {
    const Block block = first.after(index).block();
    if ((block.attrs & kNoScan) != 0) return marker.add_marked_block(block);
    if (block.base != stretch.end() || stretch.size + block.size > kMaxClassSize) {
      if (stretch) marker.add_marked_block(stretch);
      stretch = {block.base};
    }
    stretch.size += block.size;
  });
  if (stretch) marker.add_marked_block(stretch);
}

}  // namespace

void FinalizerQueue::scan(SpanTable& spans, RootSink& sink) {
  for_each_doomed_group(spans, [&](const Slot& first, uint64_t doomed) {
    for_each_bit(doomed, [&](size_t index) {
      sink.add_pointer("the finalizer queue", first.after(index).base);
    });
  });
}

size_t FinalizerQueue::queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live,
                                         Marker& marker) {
  if (size() == 0) span_ = 0;
  group_ = 0;
  size_t count = 0;
  size_t bytes = 0;
  spans.for_each_span(spans.finalizable(), [&](PageIndex span) {
    if (!among.test(span)) return;
    const Finalizable found = doom_dead_states(spans.states(span), live);
    if (!found.any) spans.finalizable().clear(span);
    if (found.newly_doomed != 0) spans.doomed().set(span);
    count += found.newly_doomed;
    bytes += found.newly_doomed * spans[span].block_size();
  });
  if (count == 0) return 0;
  size_.store(size() + count, std::memory_order_relaxed);
  // Marking from one dead block may reach another, so all are doomed before any is scanned.
  for_each_doomed_group(
      spans, [&](const Slot& first, uint64_t doomed) { mark_referents(first, doomed, marker); });
  return bytes;
}

size_t FinalizerQueue::claim(SpanTable& spans, std::span<Block> room) {
  const size_t end = spans.page_count();
  size_t count = 0;
  while (count < room.size()) {
    if (!spans.doomed().test(span_)) {
      size_t next = spans.doomed().next_set(span_, end);
      if (next == end) next = spans.doomed().next_set(0, end);
      if (next == end) {
        size_.store(0, std::memory_order_relaxed);
        return count;
      }
      span_ = next;
      group_ = 0;
    }
    count += claim_in_span(spans, room.subspan(count));
  }
  size_.store(size() - count, std::memory_order_relaxed);
  return count;
}

size_t FinalizerQueue::claim_in_span(SpanTable& spans, std::span<Block> room) {
  const size_t blocks = spans[span_].layout().blocks;
  size_t count = 0;
  for (; group_ < blocks; group_ += kGroupSlots) {
    const Slot first = spans.slot(span_, group_);
    uint64_t doomed = doomed_slots(first.state, std::min(kGroupSlots, blocks - group_));
    for (; doomed != 0; doomed &= doomed - 1) {
      if (count == room.size()) return count;
      const Slot slot = first.after(std::countr_zero(doomed));
      const State state = State::load(slot.state);
      if (state.has(kFinalize)) room[count++] = {slot.base, slot.size, state.attrs()};
      state.without(State::kDoomed | kFinalize).store(slot.state);
    }
  }
  spans.doomed().clear(span_);
  return count;
}

}  // namespace dgcx::gcx
