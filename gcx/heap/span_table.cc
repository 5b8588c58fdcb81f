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

void SpanTable::create(const PageRun& run, SizeClass size_class, Pool pool) {
  Span& span = spans_[run.first];
  span.pages.store(run.count, std::memory_order_relaxed);
  span.size_class = size_class;
  span.pool = pool;
  span.use = SpanUse::kIdle;
  span.vacancies = span.layout().blocks;
  starts_.set(run.first);
  if (span.is_large()) ++large_count_;
  map_pages(run.first, 0, run.count,
            state_pool_.allocate(span.layout().state_bytes, map_.states_at(0)));
}

void SpanTable::prepare_for(PageIndex span, Attrs attrs) {
  nursery_.add(span, spans_[span].pool, spans_[span].bytes());
  if ((attrs & kFinalize) != 0) finalizable_.set(span);
}

void SpanTable::lengthen(PageIndex span, size_t pages) {
  const size_t old_pages = spans_[span].pages.load(std::memory_order_relaxed);
  map_pages(span, old_pages, old_pages + pages, map_.entry(span).state_offset());
  spans_[span].pages.store(old_pages + pages, std::memory_order_relaxed);
  nursery_.note_growth(span, spans_[span].pool, pages * kPageSize);
}

void SpanTable::destroy(PageIndex span) {
  const size_t state_offset = map_.entry(span).state_offset();
  const size_t end = span + spans_[span].pages.load(std::memory_order_relaxed);
  for (size_t page = span; page < end; ++page) map_.set_entry(page, {});
  state_pool_.free(state_offset, spans_[span].layout().state_bytes, map_.states_at(0));
  total_pages_ -= end - span;
  if (spans_[span].is_large()) --large_count_;
  starts_.clear(span);
  finalizable_.clear(span);
  doomed_.clear(span);
  retagged_.clear(span);
  nursery_.remove(span, spans_[span].pool, spans_[span].bytes());
}

void SpanTable::map_pages(PageIndex span, size_t from, size_t to, size_t state_offset) {
  const SizeClass size_class = spans_[span].size_class;
  total_pages_ += to - from;
  for (size_t i = from; i < to; ++i) map_.set_entry(span + i, {size_class, i, state_offset});
}

}  // namespace dgcx::gcx
