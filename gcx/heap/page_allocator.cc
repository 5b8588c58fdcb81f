#include "gcx/heap/page_allocator.h"

#include <algorithm>
#include <utility>

namespace dgcx::gcx {

void PageAllocator::PoolPages::add(size_t begin, size_t end) {
  free.set_range(begin, end);
  lowest_freed = std::min(lowest_freed, begin);
}

void PageAllocator::PoolPages::lower_hints() {
  if (lowest_freed == SIZE_MAX) return;
  // A range that starts further back was long enough already, and its hint still covers it.
  const size_t furthest = lowest_freed - std::min(lowest_freed, kHintedLengths);
  const PageIndex range_start = free.start_of_set(furthest, lowest_freed);
  for (PageIndex& hint : hints) hint = std::min(hint, range_start);
  lowest_freed = SIZE_MAX;
}

void PageAllocator::attach(const AddressSpace& space) {
  pages_of(Pool::kScanned).free = Bitmap(space.start_of<uint64_t>(Area::kScannedFree));
  pages_of(Pool::kPointerFree).free = Bitmap(space.start_of<uint64_t>(Area::kPointerFreeFree));
  touched_ = Bitmap(space.start_of<uint64_t>(Area::kTouched));
  idle_ = Bitmap(space.start_of<uint64_t>(Area::kIdle));
  scanned_chunks_ = Bitmap(space.start_of<uint64_t>(Area::kScannedChunks));
}

void PageAllocator::grow_to(size_t chunks) {
  const size_t old_count = page_count_;
  page_count_ = std::max(old_count, chunks * kChunkPages);
  for (PoolPages& pool : pools_) pool.add(old_count, page_count_);
  if (old_count == 0) {
    // Page 0 stays out of use, so that the heap's own base address keeps nothing alive. Its chunk
    // thereby belongs to the scanned pool for good.
    pages_of(Pool::kScanned).free.clear(kNoPage);
    rival_of(Pool::kScanned).free.clear_range(0, kChunkPages);
  }
}

size_t PageAllocator::chunks_needed(Pool pool, size_t count) const {
  const size_t free_top = pages_of(pool).free.start_of_set(0, page_count_);
  return divide_up(free_top + count, kChunkPages);
}

PageRange PageAllocator::take(Pool pool, size_t count, size_t limit) {
  PoolPages& pages = pages_of(pool);
  pages.lower_hints();
  limit = std::min(limit, page_count_);
  PageIndex& hint = pages.hints[std::min(count, kHintedLengths) - 1];
  for (size_t at = hint; at < limit;) {
    at = pages.free.next_set(at, limit);
    if (count <= kHintedLengths) hint = at;
    if (at == limit) break;
    const size_t length = free_pages_at(pool, at, count);
    if (length == count) return take_at(pool, at, count);
    at += length;
  }
  return {};
}

size_t PageAllocator::free_pages_at(Pool pool, size_t first, size_t wanted) const {
  return pages_of(pool).free.next_clear(first, std::min(first + wanted, page_count_)) - first;
}

void PageAllocator::withhold(Pool pool, size_t first, size_t end) {
  pages_of(pool).free.clear_range(first, end);
  rival_of(pool).free.clear_range(round_down(first, kChunkPages), round_up(end, kChunkPages));
}

size_t PageAllocator::withhold_untouched(Pool pool, size_t first, size_t wanted) {
  const size_t end = touched_.next_set(first, first + free_pages_at(pool, first, wanted));
  if (end != first) withhold(pool, first, end);
  return end - first;
}

PageRange PageAllocator::take_at(Pool pool, size_t first, size_t count) {
  const size_t end = first + count;
  withhold(pool, first, end);
  idle_.clear_range(first, end);
  taken_pages_ += count;
  if (pool == Pool::kScanned)
    scanned_chunks_.set_range(first / kChunkPages, divide_up(end, kChunkPages));
  if (touched_.next_clear(first, end) == end) return {static_cast<PageIndex>(first), count, count};
  const size_t dirty = touched_.start_of_clear(first, end) - first;
  touched_pages_ += count - touched_.count(first, end);
  touched_.set_range(first, end);
  return {static_cast<PageIndex>(first), count, dirty};
}

void PageAllocator::give_back(Pool pool, size_t first, size_t count) {
  pages_of(pool).add(first, first + count);
  for (size_t chunk = round_down(first, kChunkPages); chunk < first + count; chunk += kChunkPages) {
    if (free_pages_at(pool, chunk, kChunkPages) == kChunkPages) {
      rival_of(pool).add(chunk, chunk + kChunkPages);
      scanned_chunks_.clear(chunk / kChunkPages);
    }
  }
}

void PageAllocator::free_all() {
  const size_t count = std::exchange(page_count_, 0);
  scanned_chunks_.clear_range(0, count / kChunkPages);
  idle_.clear_range(0, count);
  touched_pages_ = touched_.count(0, count);
  grow_to(count / kChunkPages);
}

void PageAllocator::mark_idle() {
  idle_.assign_either(pools_[0].free, pools_[1].free, touched_, page_count_);
}

size_t PageAllocator::skip_idle(size_t count) const {
  size_t page = 0;
  for (size_t passed = 0; passed < count && page < page_count_; page += kChunkPages)
    passed += idle_.count(page, page + kChunkPages);
  return page;
}

PageRange PageAllocator::take_idle(Pool pool, size_t from, size_t alignment) {
  while ((from = idle_.next_set(from, page_count_)) < page_count_) {
    const size_t idle_end = idle_.next_clear(from, round_up(from + 1, kChunkPages));
    const size_t begin = round_up(from, alignment);
    const size_t end = round_down(idle_end, alignment);
    if (begin < end && pages_of(pool).free.test(begin)) return take_at(pool, begin, end - begin);
    from = idle_end;
  }
  return {};
}

void PageAllocator::note_discarded(const PageRange& range) {
  peak_touched_pages_ = peak_touched_pages();
  touched_.clear_range(range.first, range.end());
  touched_pages_ -= range.count;
}

}  // namespace dgcx::gcx
