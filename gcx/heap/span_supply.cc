#include "gcx/heap/span_supply.h"

#include <utility>

#include "base/message.h"
#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {

void SpanSupply::attach(const AddressSpace& space) {
  spans_.attach(space);
  pages_.attach(space);
  unswept_ = Bitmap(space.start_of<uint64_t>(Area::kUnswept));
}

PageIndex SpanSupply::take_span(Pool pool, SizeClass size_class) {
  if (const PageIndex listed = bins_.pop(spans_, pool, size_class)) return listed;
  if (!spans_.state_arrays().can_allocate(kLayouts[size_class].state_bytes)) return kNoPage;
  const PageRange range = pages_.take(pool, kLayouts[size_class].pages, frontier_);
  if (range) spans_.create(range, size_class, pool);
  return range.first;
}

PageRange SpanSupply::take_large_span(Pool pool, size_t pages, size_t alignment) {
  if (!spans_.state_arrays().can_allocate(kMinStateBytes)) return {};
  const PageRange wide = pages_.take(pool, pages + alignment / kPageSize - 1, frontier_);
  if (!wide) return wide;
  const size_t skipped = -address_of(spans_.map().start_of(wide.first)) % alignment / kPageSize;
  const PageRange range{static_cast<PageIndex>(wide.first + skipped), pages,
                        std::min(less(wide.dirty, skipped), pages)};
  if (skipped != 0) pages_.give_back(pool, wide.first, skipped);
  if (range.end() != wide.end()) pages_.give_back(pool, range.end(), wide.end() - range.end());
  spans_.create(range, kLargeClass, pool);
  return range;
}

void SpanSupply::file(PageIndex index) {
  Span& span = spans_[index];
  const std::span<uint8_t> states = spans_.states(index);
  if (span.vacancies >= states.size() && readers_ == 0) {
    span.vacancies = count_vacant(states);  // It was only an estimate.
    if (span.vacancies == states.size()) {
      if (span.use == SpanUse::kListed) bins_.remove(spans_, index);
      return release(index);
    }
  }
  if (span.use == SpanUse::kIdle && Bins::worth_listing(span)) bins_.push(spans_, index);
}

void SpanSupply::vacate(const std::byte* block) {
  const PageIndex index = spans_.map().span_of(block);
  Span& span = spans_[index];
  span.is_pristine.store(false, std::memory_order_relaxed);
  // Release: see vacant_slots().
  __atomic_store_n(spans_.state_of(block), State::kVacant, __ATOMIC_RELEASE);
  if (span.is_large()) {
    unswept_.clear(index);
    if (readers_ == 0) return release(index);
    span.next = std::exchange(first_awaiting_readers_, index);
    return;
  }
  if (unswept_.test(index)) return;
  span.vacancies = std::min<size_t>(span.vacancies + 1, span.layout().blocks);
  if (span.use != SpanUse::kOwned) file(index);
}

void SpanSupply::remove_reader() {
  if (--readers_ != 0) return;
  while (const PageIndex index = first_awaiting_readers_) {
    first_awaiting_readers_ = spans_[index].next;
    release(index);
  }
}

void SpanSupply::rebuild() {
  readers_ = 0;
  first_awaiting_readers_ = kNoPage;  // The next sweep of all spans finds these empty.
  bins_.clear();
  spans_.rebuild();
  pages_.free_all();
  spans_.for_each_span(spans_.starts(), [&](PageIndex index) {
    Span& span = spans_[index];
    if (span.use == SpanUse::kListed) span.use = SpanUse::kIdle;
    pages_.take_at(span.pool, index, span.bytes() / kPageSize);
  });
}

void SpanSupply::start_sweep(Colour live, Sweep which) {
  DGCX_CHECK(is_swept() && readers_ == 0);
  live_ = live;
  ++sweeps_;
  // Pairs with Bitmap::peek(), or find() could judge an unswept span by the last colour.
  std::atomic_thread_fence(std::memory_order_release);
  retires_half_full_ = which == Sweep::kNurseryWithRoomToSpare;
  if (which == Sweep::kAll) {
    bins_.clear();
    unswept_.copy_from(spans_.starts(), pages_.page_count());
  } else {
    unswept_.copy_from(spans_.nursery().spans(), pages_.page_count());
    spans_.for_each_span(unswept_, [&](PageIndex span) {
      if (spans_[span].use == SpanUse::kListed) bins_.remove(spans_, span);
    });
  }
  spans_.nursery().clear(pages_.page_count());
  frontier_ = 0;
}

void SpanSupply::sweep_owned(PageIndex span) {
  DGCX_CHECK(spans_[span].use == SpanUse::kOwned && unswept_.test(span));
  sweep(span);
}

void SpanSupply::sweep_some() {
  constexpr int kSpansPerStep = 16;  // About a microsecond under the lock.
  const size_t end = pages_.page_count();
  size_t index = frontier_;
  for (int step = 0; step < kSpansPerStep; ++step) {
    index = unswept_.next_set(index, end);
    if (index == end) break;
    Span& span = spans_[index];
    sweep(index);
    span.use = SpanUse::kIdle;
    if (span.vacancies == span.layout().blocks) {
      release(index);
    } else if (retires_half_full_ && span.pool == Pool::kScanned
                   ? span.vacancies * 2U >= span.layout().blocks
                   : Bins::worth_listing(span)) {
      bins_.push(spans_, index);
    }
  }
  frontier_ = index >= end ? kSwept : index;
}

bool SpanSupply::awaits_sweep(const void* address) const {
  for (;;) {
    const size_t sweep = sweeps_;
    const PageIndex span = spans_.map().span_of(address);
    if (!unswept_.peek(span) || State::peek(spans_.state_of(address)).colour() == live_)
      return false;
    // Once the span is swept, its survivors may get another colour.
    if (unswept_.peek(span) && sweeps_ == sweep) return true;
  }
}

void SpanSupply::sweep(PageIndex span) {
  const std::span<uint8_t> states = spans_.states(span);
  spans_[span].is_pristine.store(false, std::memory_order_relaxed);
  spans_[span].vacancies = states.size() - sweep_states(states, live_colour());
  // Pairs with Bitmap::peek(), or find() could see the span as swept and then an unswept state.
  std::atomic_thread_fence(std::memory_order_release);
  unswept_.clear(span);
}

void SpanSupply::release(PageIndex index) {
  const Span& span = spans_[index];
  spans_.destroy(index);
  pages_.give_back(span.pool, index, span.bytes() / kPageSize);
}

}  // namespace dgcx::gcx
