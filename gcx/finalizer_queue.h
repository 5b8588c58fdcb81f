// The dead blocks whose finalizers have yet to run.
//
// Rule "finalizers keep their referents". After marking, every dead finalizable block is queued and
// marked, and marking goes on from there. The queue is a root. So whatever a finalizer reads or
// stores is still there, everything else can be swept at once, and the finalized blocks themselves
// go in the next collection.
//
// The queue is no list, so it needs no memory: a queued block has the doomed bit, which freeing it
// clears, and its span has a bit in a bitmap. A cursor goes round those spans, so that blocks which
// die later cannot hold up the others for ever.
//
// Everything here needs the heap lock.
#pragma once

#include <span>

#include "gcx/heap/span_table.h"
#include "gcx/root_sink.h"

namespace dgcx::gcx {

class FinalizerQueue {
 public:
  // No lock. May count blocks that have been freed since.
  size_t size() const { return size_.load(std::memory_order_relaxed); }

  // World stopped.
  static void scan(SpanTable& spans, RootSink& sink);
  // World stopped, marking drained. Looks in the spans `among`, and returns the size of the blocks
  // that it queued and marked.
  size_t queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live, Marker& marker);

  // Fills `room` with queued blocks, which thereby lose kFinalize, and returns how many there were.
  // No concurrent marker writes their states, since they were marked as roots in its first pause.
  size_t claim(SpanTable& spans, std::span<Block> room);

 private:
  size_t claim_in_span(SpanTable& spans, std::span<Block> room);

  size_t span_ = 0;
  size_t group_ = 0;  // No slot of that span before this one is doomed.
  std::atomic<size_t> size_{0};
};

}  // namespace dgcx::gcx
