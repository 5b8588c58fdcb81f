// The dead blocks whose finalizers have yet to run.
//
// Rule "finalizers keep their referents". After marking, every dead finalizable block is queued and
// marked, and marking goes on from there. The queue is a root. So whatever a finalizer reads or
// stores is still there, everything else can be swept at once, and the finalized blocks themselves
// go in the next collection.
//
// A queued block has the doomed bit, which freeing it clears. That tells a stale entry from a new
// block at the same address.
//
// Everything here needs the heap lock.
#pragma once

#include <span>

#include "base/function_ref.h"
#include "base/mapped_vector.h"
#include "gcx/heap/span_table.h"
#include "gcx/root_sink.h"

namespace dgcx::gcx {

class FinalizerQueue {
 public:
  // No lock.
  size_t size() const { return size_.load(std::memory_order_relaxed); }

  // World stopped.
  void scan(RootSink& sink) const;
  // World stopped, marking drained. Looks in the spans `among`, and returns the size of the blocks
  // that it queued and marked.
  size_t queue_dead_blocks(SpanTable& spans, const Bitmap& among, Colour live, Marker& marker);

  // Takes up to `room.size()` entries off the queue, and fills in those that are still doomed,
  // which thereby lose kFinalize. Returns how many it filled in. No concurrent marker writes their
  // states, since they were marked as roots in its first pause.
  size_t claim(const SpanTable& spans, std::span<Block> room);

  void clear();

 private:
  void compact();
  void publish_size() { size_.store(blocks_.size() - head_, std::memory_order_relaxed); }

  MappedVector<const std::byte*> blocks_;
  size_t head_ = 0;
  std::atomic<size_t> size_{0};
};

}  // namespace dgcx::gcx
