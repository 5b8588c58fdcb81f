#include "gcx/heap/span_table.h"

namespace dgcx::gcx {

void SpanTable::attach(const AddressSpace& space) {
  map_ = PageMap(space);
  spans_ = space.start_of<Span>(Area::kSpans);
  starts_ = Bitmap(space.start_of<uint64_t>(Area::kSpanStarts));
  finalizable_ = Bitmap(space.start_of<uint64_t>(Area::kFinalizable));
  doomed_ = Bitmap(space.start_of<uint64_t>(Area::kDoomed));
  retagged_ = Bitmap(space.start_of<uint64_t>(Area::kRetagged));
  nursery_.attach(space);
}

void SpanTable::create(const PageRange& range, SizeClass size_class, Pool pool) {
  Span& span = spans_[range.first];
  span.pages.store(range.count, std::memory_order_relaxed);
  span.size_class = size_class;
  span.pool = pool;
  span.use = SpanUse::kIdle;
  span.reservation.end();
  span.unused_pages = 0;
  span.first_pages = range.count;
  span.is_pristine.store(range.dirty == 0, std::memory_order_relaxed);
  span.vacancies = span.layout().blocks;
  starts_.set(range.first);
  if (span.is_large()) ++large_count_;
  map_pages(range.first, 0, range.count,
            state_arrays_.allocate(span.layout().state_bytes, map_.states_at(0)));
}

void SpanTable::prepare_for(PageIndex span, Attrs attrs) {
  nursery_.add(span, spans_[span].pool, spans_[span].bytes());
  if ((attrs & kFinalize) != 0) finalizable_.set(span);
}

void SpanTable::lengthen(PageIndex span, size_t pages) {
  const size_t old_pages = spans_[span].pages.load(std::memory_order_relaxed);
  map_pages(span, old_pages, old_pages + pages, map_.entry(span).state_offset());
  spans_[span].pages.store(old_pages + pages, std::memory_order_relaxed);
  spans_[span].unused_pages = 0;
  nursery_.note_growth(span, spans_[span].pool, pages * kPageSize);
}

void SpanTable::shorten(PageIndex span, size_t pages) {
  const size_t kept = spans_[span].pages.load(std::memory_order_relaxed) - pages;
  spans_[span].pages.store(kept, std::memory_order_relaxed);
  spans_[span].unused_pages = 0;
  for (size_t i = kept; i < kept + pages; ++i) map_.set_entry(span + i, {});
  total_pages_ -= pages;
  nursery_.note_growth(span, spans_[span].pool, -static_cast<ptrdiff_t>(pages * kPageSize));
}

void SpanTable::destroy(PageIndex span) {
  starts_.clear(span);
  std::atomic_signal_fence(std::memory_order_seq_cst);  // Or rebuild() could keep half a span.
  const size_t state_offset = map_.entry(span).state_offset();
  const size_t pages = spans_[span].pages.load(std::memory_order_relaxed);
  forget_pages(span, span + pages);
  state_arrays_.free(state_offset, spans_[span].layout().state_bytes, map_.states_at(0));
  total_pages_ -= pages;
  if (spans_[span].is_large()) --large_count_;
}

// Only the first of them can have started a span.
void SpanTable::forget_pages(size_t first, size_t end) {
  for (size_t page = first; page < end; ++page) map_.set_entry(page, {});
  finalizable_.clear(first);
  doomed_.clear(first);
  retagged_.clear(first);
  nursery_.remove(first, spans_[first].pool, spans_[first].bytes());
}

void SpanTable::rebuild() {
  state_arrays_.forget_free_arrays();
  total_pages_ = large_count_ = 0;
  for (size_t page = 0; page < page_count();) {
    if (!starts_.test(page)) {
      forget_pages(page, page + 1);
      ++page;
      continue;
    }
    const size_t pages = spans_[page].bytes() / kPageSize;
    total_pages_ += pages;
    if (spans_[page].is_large()) ++large_count_;
    page += pages;
  }
}

void SpanTable::map_pages(PageIndex span, size_t from, size_t to, size_t state_offset) {
  const SizeClass size_class = spans_[span].size_class;
  total_pages_ += to - from;
  for (size_t i = from; i < to; ++i) map_.set_entry(span + i, {size_class, i, state_offset});
}

}  // namespace dgcx::gcx
