#pragma once

#include <array>

#include "gcx/heap/span_table.h"

namespace dgcx::gcx {

// Queues of spans that have room, one for each pool and size class. Needs the heap lock.
class Bins {
 public:
  // Hopping between the last few holes of a span costs more than the memory is worth.
  static bool worth_listing(const Span& span) {
    return span.vacancies * 8U >= span.layout().blocks;
  }

  void push(const SpanTable& spans, PageIndex index) {
    Span& span = spans[index];
    Queue& queue = queue_for(span.pool, span.size_class);
    span.use = SpanUse::kListed;
    span.next = kNoPage;
    span.previous = queue.last;
    (queue.last != kNoPage ? spans[queue.last].next : queue.first) = index;
    queue.last = index;
  }

  void remove(const SpanTable& spans, PageIndex index) {
    Span& span = spans[index];
    Queue& queue = queue_for(span.pool, span.size_class);
    (span.previous != kNoPage ? spans[span.previous].next : queue.first) = span.next;
    (span.next != kNoPage ? spans[span.next].previous : queue.last) = span.previous;
    span.use = SpanUse::kIdle;
  }

  PageIndex pop(const SpanTable& spans, Pool pool, SizeClass size_class) {
    const PageIndex index = queue_for(pool, size_class).first;
    if (index != kNoPage) remove(spans, index);
    return index;
  }

  // Forgets every span without visiting it. The sweep that follows resets each one's use.
  void clear() { queues_ = {}; }

 private:
  struct Queue {
    PageIndex first = kNoPage;
    PageIndex last = kNoPage;
  };

  Queue& queue_for(Pool pool, SizeClass size_class) {
    return queues_[static_cast<size_t>(pool)][size_class];
  }

  std::array<std::array<Queue, kClassCount>, kPoolCount> queues_{};
};

}  // namespace dgcx::gcx
