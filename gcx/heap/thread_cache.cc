#include "gcx/heap/thread_cache.h"

#include <cstring>
#include <utility>

#include "gcx/heap/states.h"

namespace dgcx::gcx {
namespace {

// Zeroing or prefetching a run brings it into the first-level cache just ahead of its use.
constexpr size_t kZeroedRunBytes = 8 * kKiB;
constexpr size_t kPrefetchedRunBytes = 2 * kKiB;

void prefetch_for_writing(const std::byte* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kCacheLineSize) __builtin_prefetch(start + at, 1);
}

std::span<uint8_t> states_between(const SpanTable& spans, uintptr_t cursor, uintptr_t limit) {
  if (cursor == limit) return {};
  return {spans.state_of(pointer_to(cursor)), spans.state_of(pointer_to(limit - 1)) + 1};
}

}  // namespace

template <typename Visit>
void ThreadCache::for_each_run(Visit visit) const {
  for (uint64_t rows = used_attrs_; rows != 0; rows &= rows - 1) {
    const Attrs attrs = std::countr_zero(rows);
    for (uint64_t classes = used_classes_[attrs]; classes != 0; classes &= classes - 1) {
      const SizeClass size_class = std::countr_zero(classes);
      const Run& run = runs_[attrs][size_class];
      if (run.limit != 0) visit(run, size_class, attrs);
    }
  }
}

std::byte* ThreadCache::refill_and_bump(Heap& heap, SizeClass size_class, Attrs attrs) {
  // A finalizer may have refilled the run since the fast path failed.
  if (std::byte* block = bump(size_class, attrs)) return block;
  const SpanTable& spans = heap.spans();
  Run& run = runs_[attrs][size_class];
  PageIndex span = kNoPage;
  size_t from = 0;
  if (run.limit != 0) {
    span = span_of(spans, run);
    from = kLayouts[size_class].index_of(run.limit - address_of(spans.map().start_of(span)));
  }
  while (span == kNoPage || !start_run(spans, span, from, attrs)) {
    run.cursor.store(0, std::memory_order_relaxed);
    run.limit = 0;
    span = heap.exchange_span(span, size_class, attrs);
    if (span == kNoPage) return nullptr;
    from = 0;
    used_attrs_ |= uint64_t{1} << attrs;
    used_classes_[attrs] |= uint64_t{1} << size_class;
  }
  return bump(size_class, attrs);
}

bool ThreadCache::start_run(const SpanTable& spans, PageIndex span, size_t from, Attrs attrs) {
  const PageEntry entry = spans.map().entry(span);
  const SpanLayout& layout = kLayouts[entry.size_class()];
  uint8_t* states = spans.map().states_at(entry.state_offset());
  const size_t first = next_slot<true>(states, from, layout.blocks);
  if (first == layout.blocks) return false;
  const size_t wanted = zeroes(attrs) ? kZeroedRunBytes : kPrefetchedRunBytes;
  const size_t longest = single_blocks_ ? 1 : layout.index_of(wanted - 1) + 1;
  const size_t count =
      next_slot<false>(states, first, std::min<size_t>(first + longest, layout.blocks)) - first;

  std::byte* start = spans.map().start_of(span) + first * layout.block_size;
  const size_t bytes = count * layout.block_size;
  if (zeroes(attrs)) {
    std::memset(start, 0, bytes);
  } else {
    prefetch_for_writing(start, std::min(bytes, wanted));
  }
  // Release: a search for finalizers must not take stale contents for a vtable pointer.
  std::atomic_thread_fence(std::memory_order_release);
  std::memset(states + first, State::young(attrs).bits(), count);

  Run& run = runs_[attrs][entry.size_class()];
  run.cursor.store(address_of(start), std::memory_order_relaxed);
  run.limit = address_of(start) + bytes;
  add_claimed(bytes);
  return true;
}

Block ThreadCache::allocate_large(Heap& heap, size_t size, Attrs attrs, size_t& dirty_bytes) {
  const PageRun run = heap.take_large_span(divide_up(size, kPageSize), attrs);
  if (!run) return {};
  const Slot slot = heap.spans().slot(run.first, 0);
  dirty_bytes = run.dirty * kPageSize;
  if ((attrs & kFinalize) != 0) {
    // Hosts find a block's finalizer through its first or last words.
    std::memset(slot.base, 0, kGranule);
    std::memset(slot.base + slot.size - kGranule, 0, kGranule);
    std::atomic_thread_fence(std::memory_order_release);  // As in start_run().
  }
  State::young(attrs).store(slot.state);
  latest_large_ = slot.base;
  add_claimed(slot.size);
  return slot.block();
}

void ThreadCache::return_spans(Heap& heap) {
  claimed_bytes_ = allocated_bytes();
  for_each_run([&](const Run& run, SizeClass size_class, Attrs attrs) {
    std::ranges::fill(states_between(heap.spans(), run.cursor, run.limit), State::kVacant);
    heap.return_span(span_of(heap.spans(), run));
    runs_[attrs][size_class].cursor = runs_[attrs][size_class].limit = 0;
  });
  used_attrs_ = 0;
}

size_t ThreadCache::retire(Heap& heap) {
  return_spans(heap);
  latest_large_ = nullptr;
  return std::exchange(claimed_bytes_, 0);
}

size_t ThreadCache::allocated_bytes() const {
  size_t bytes = claimed_bytes_;
  for_each_run([&](const Run& run, SizeClass /*size_class*/, Attrs /*attrs*/) {
    bytes -= run.limit - run.cursor;
  });
  return bytes;
}

void ThreadCache::colour_reserved(const SpanTable& spans, Colour colour) const {
  for_each_run([&](const Run& run, SizeClass /*size_class*/, Attrs attrs) {
    std::ranges::fill(states_between(spans, run.cursor, run.limit),
                      State(attrs).with_colour(colour).bits());
  });
}

void ThreadCache::sweep_owned_spans(SpanSupply& supply) const {
  for_each_run([&](const Run& run, SizeClass /*size_class*/, Attrs attrs) {
    const PageIndex span = span_of(supply.spans(), run);
    supply.sweep_owned(span);
    supply.spans().prepare_for(span, attrs);  // The owner will go on filling it.
  });
}

void ThreadCache::for_each_owned_span(const SpanTable& spans,
                                      FunctionRef<void(PageIndex, SizeClass)> visit) const {
  for_each_run([&](const Run& run, SizeClass size_class, Attrs /*attrs*/) {
    visit(span_of(spans, run), size_class);
  });
}

void ThreadCache::for_each_latest_block(FunctionRef<void(const std::byte*)> visit) const {
  visit(latest_large_);
  for_each_run([&](const Run& run, SizeClass /*size_class*/, Attrs /*attrs*/) {
    visit(pointer_to(run.cursor - 1));
  });
}

}  // namespace dgcx::gcx
