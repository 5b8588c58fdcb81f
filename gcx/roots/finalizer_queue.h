// The dead blocks whose finalizers have yet to run.
//
// Rule "finalizers keep their referents". After marking, every dead finalizable block is queued and
// marked, and marking goes on from there. So whatever a finalizer reads or stores is still there,
// and everything else can be swept at once. All that is kept in this way is doomed: only a
// finalizer can find it, and the next full collection frees it unless a finalizer has rescued it.
//
// The queue is no list, so it needs no memory: a queued block is one that is doomed and still has
// kFinalize, and its span has a bit in a bitmap.
//
// Everything here needs the heap lock.
#pragma once

#include <span>

#include "gcx/heap/span_table.h"
#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {

class FinalizerQueue {
 public:
  // Gate closed, marking drained, queue empty. Looks in the spans `among`, and returns the size
  // of the blocks that it queued and marked. They have yet to be scanned.
  size_t queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live);

  // Gate closed. Calls visit(const Slot& first, uint64_t queued) for groups of 64 slots, in address
  // order.
  template <typename Visit>
  static void for_each_group(SpanTable& spans, Visit visit) {
    spans.for_each_span(spans.doomed(), [&](PageIndex span) {
      const size_t blocks = spans[span].layout().blocks;
      for (size_t group = 0; group < blocks; group += kGroupSlots) {
        const Slot first = spans.slot(span, group);
        visit(first, queued_slots(first.state, std::min(kGroupSlots, blocks - group)));
      }
    });
  }

  // Fills `room` with queued blocks, which thereby lose kFinalize, and returns how many there were.
  // No concurrent marker writes their states, since they were marked as roots in its first pause.
  size_t claim(SpanTable& spans, std::span<Block> room);

  // Makes every doomed block an ordinary one again, for a later collection to judge.
  void reprieve(SpanTable& spans);

 private:
  size_t claim_in_span(SpanTable& spans, std::span<Block> room);

  size_t span_ = 0;   // No span before this one holds a queued block,
  size_t group_ = 0;  // nor any slot of it before this one.
};

}  // namespace dgcx::gcx
