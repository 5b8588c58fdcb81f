#include "gcx/heap/page_allocator.h"

#include <algorithm>

namespace dgcx::gcx {

void PageAllocator::PoolPages::add(size_t begin, size_t end) {
  free.set_range(begin, end);
  fits.doubt(begin / kChunkPages);
}

void PageAllocator::PoolPages::remove(size_t begin, size_t end, size_t page_count) {
  free.clear_range(begin, end);
  if (begin != 0 && free.test(begin - 1)) fits.doubt((begin - 1) / kChunkPages);
  if (end != page_count && free.test(end)) fits.doubt(end / kChunkPages);
}

void PageAllocator::attach(const AddressSpace& space) {
  const auto pages_in = [&](Area free, Area fits) {
    return PoolPages{Bitmap(space.start_of<uint64_t>(free)),
                     FitIndex(space.start_of<FitIndex::Entry>(fits))};
  };
  pages_of(Pool::kScanned) = pages_in(Area::kScannedFree, Area::kScannedFits);
  pages_of(Pool::kPointerFree) = pages_in(Area::kPointerFreeFree, Area::kPointerFreeFits);
  absent_ = Bitmap(space.start_of<uint64_t>(Area::kAbsentChunks));
  touched_ = Bitmap(space.start_of<uint64_t>(Area::kTouched));
  idle_ = Bitmap(space.start_of<uint64_t>(Area::kIdle));
  scanned_chunks_ = Bitmap(space.start_of<uint64_t>(Area::kScannedChunks));
}

ChunkRange PageAllocator::room_for(Pool pool, size_t count) const {
  for (size_t chunk = first_usable_absent_;;) {
    chunk = absent_.next_set(chunk, chunk_count());
    size_t page = chunk * kChunkPages;
    const size_t end = pages_of(pool).free.start_of_set(0, page) + count;
    for (size_t step = 1; step != 0 && page < std::min(end, page_count_); page += step) {
      step = page % kChunkPages == 0 && absent_.test(page / kChunkPages)
                 ? kChunkPages
                 : free_pages_at(pool, page, end - page);
    }
    if (page >= std::min(end, page_count_)) return {chunk, divide_up(end, kChunkPages)};
    chunk = page / kChunkPages + 1;
  }
}

ChunkRange PageAllocator::first_absent(ChunkRange range) const {
  const size_t top = std::min(range.end, chunk_count());
  const size_t first = absent_.next_set(std::max(range.first, first_usable_absent_), top);
  const size_t end = absent_.next_clear(first, top);
  return {first, end == top ? range.end : end};
}

void PageAllocator::add_chunks(ChunkRange range) {
  page_count_ = std::max(page_count_, range.end * kChunkPages);
  absent_.clear_range(range.first, range.end);
  for (PoolPages& pool : pools_) pool.add(range.first * kChunkPages, range.end * kChunkPages);
  if (range.first == 0) {
    // Page 0 stays out of use, so that the heap's own base address keeps nothing alive. Its chunk
    // thereby belongs to the scanned pool for good.
    withhold(Pool::kScanned, kNoPage, 1);
  }
}

void PageAllocator::pass_over(ChunkRange range) {
  page_count_ = std::max(page_count_, range.end * kChunkPages);
  absent_.set_range(range.first, range.end);
  first_usable_absent_ = range.end;
}

PageRange PageAllocator::take(Pool pool, size_t count, size_t limit) {
  PoolPages& pages = pages_of(pool);
  size_t fit = SIZE_MAX;
  pages.fits.search(chunk_count(), count, [&](size_t chunk) {
    const size_t begin = chunk * kChunkPages;
    const size_t end = begin + kChunkPages;
    size_t longest = 0;
    for (size_t at = begin; (at = pages.free.next_set(at, end)) != end;) {
      if (at == begin) at = pages.free.start_of_set(0, begin);
      const size_t length = free_pages_at(pool, at, count);
      if (length == count) {
        fit = at;
        return count;
      }
      longest = std::max(longest, length);
      at += length;
    }
    return longest;
  });
  if (fit < limit) return take_at(pool, fit, count);
  // Or each call would look back for the start of that stretch.
  if (fit != SIZE_MAX) pages.fits.doubt(fit / kChunkPages);
  return {};
}

size_t PageAllocator::free_pages_at(Pool pool, size_t first, size_t wanted) const {
  return pages_of(pool).free.next_clear(first, std::min(first + wanted, page_count_)) - first;
}

void PageAllocator::withhold(Pool pool, size_t first, size_t end) {
  pages_of(pool).remove(first, end, page_count_);
  rival_of(pool).remove(round_down(first, kChunkPages), round_up(end, kChunkPages), page_count_);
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
  scanned_chunks_.clear_range(0, chunk_count());
  idle_.clear_range(0, page_count_);
  touched_pages_ = touched_.count(0, page_count_);
  for (size_t chunk = 0; chunk < chunk_count(); ++chunk) {
    if (absent_.test(chunk)) {
      withhold(Pool::kScanned, chunk * kChunkPages, (chunk + 1) * kChunkPages);
    } else {
      add_chunks({chunk, chunk + 1});
    }
  }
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

size_t PageAllocator::remove_idle_chunk(size_t from) {
  for (size_t chunk = std::max(from, first_usable_absent_); chunk < chunk_count(); ++chunk) {
    const size_t first = chunk * kChunkPages;
    const size_t end = first + kChunkPages;
    if (free_pages_at(Pool::kScanned, first, kChunkPages) != kChunkPages ||
        idle_.count(first, end) != touched_.count(first, end)) {
      continue;
    }
    if (!absent_.test(chunk - 1) && absent_.count_stretches(chunk_count()) >= kMostStretches) break;
    absent_.set(chunk);
    withhold(Pool::kScanned, first, end);
    idle_.clear_range(first, end);
    return chunk;
  }
  return chunk_count();
}

void PageAllocator::note_discarded(const PageRange& range) {
  peak_touched_pages_ = peak_touched_pages();
  touched_pages_ -= touched_.count(range.first, range.end());
  touched_.clear_range(range.first, range.end());
}

}  // namespace dgcx::gcx
