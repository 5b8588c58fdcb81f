#include "gcx/heap/heap.h"

#include <optional>
#include <utility>

#include "base/message.h"
#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {

// Repeats attempt() under the lock, sweeping or growing in between, until it finds `pages` pages.
template <typename Attempt>
auto Heap::obtain(Pool pool, size_t pages, Attempt attempt) {
  for (bool states_may_grow = true;;) {
    std::optional<ChunkRange> room;
    {
      const Locked locked(lock_);
      if (const auto found = attempt()) return found;
      const bool has_states = supply_.spans().state_arrays().has_room();
      if (!supply_.is_swept() && (has_states || !states_may_grow)) {
        supply_.sweep_some();
        continue;
      }
      if (has_states) room = supply_.pages().room_for(pool, pages);
    }
    if (room ? !backing_.provide(*room) : !states_may_grow) return decltype(attempt()){};
    if (!room) states_may_grow = backing_.grow_states();
  }
}

PageIndex Heap::exchange_spans(PageIndex exhausted, SizeClass size_class, Attrs attrs,
                               size_t wanted) {
  const Pool pool = pool_for(attrs);
  const size_t pages = kLayouts[size_class].pages;
  const PageIndex owned = obtain(pool, pages, [&] {
    for (; exhausted != kNoPage; exhausted = disown(exhausted)) {
      // What the program has just freed is warm, and more spans would only dilute it.
      if (spans()[exhausted].vacancies != 0) wanted = 1;
    }
    const PageIndex first = own_span(size_class, attrs);
    for (PageIndex last = first; last != kNoPage && --wanted != 0;)
      last = spans()[last].next = own_span(size_class, attrs);
    return first;
  });
  const Density density = may_be_partly_used(size_class) ? Density::kUnknown : Density::kFull;
  for (PageIndex span = owned; span != kNoPage; span = spans()[span].next)
    backing_.prepare({span, pages}, pool, density);
  return owned;
}

void Heap::return_spans(PageIndex first) {
  const Locked locked(lock_);
  for (PageIndex index = first; index != kNoPage; index = disown(index)) {
    Span& span = spans()[index];
    const auto vacancies = static_cast<ptrdiff_t>(count_vacant(spans().states(index)));
    add_growth((span.vacancies - vacancies) * span.layout().block_size);
    span.vacancies = vacancies;
  }
}

PageIndex Heap::own_span(SizeClass size_class, Attrs attrs) {
  const PageIndex index = supply_.take_span(pool_for(attrs), size_class);
  if (index == kNoPage) return index;
  Span& span = spans()[index];
  span.use = SpanUse::kOwned;
  span.next = kNoPage;
  add_growth(ptrdiff_t{std::exchange(span.vacancies, 0)} * span.layout().block_size);
  supply_.spans().prepare_for(index, attrs);
  return index;
}

PageIndex Heap::disown(PageIndex span) {
  DGCX_CHECK(spans()[span].use == SpanUse::kOwned);
  const PageIndex next = spans()[span].next;
  spans()[span].use = SpanUse::kIdle;
  supply_.file(span);
  return next;
}

PageRange Heap::take_large_span(size_t pages, size_t alignment, Attrs attrs, Density density) {
  if (pages > PageEntry::kMaxSpanPages) return {};
  const Pool pool = pool_for(attrs);
  const PageRange taken = obtain(pool, pages + alignment / kPageSize - 1, [&] {
    const PageRange range = supply_.take_large_span(pool, pages, alignment);
    if (!range) return range;
    add_growth(static_cast<ptrdiff_t>(pages * kPageSize));
    supply_.spans().prepare_for(range.first, attrs);
    return range;
  });
  if (taken) backing_.prepare(taken, pool, density);
  return taken;
}

size_t Heap::free(const void* base, Reuse reuse, Doomed doomed) {
  const Locked locked(lock_);
  const Block block = find(base, doomed);
  if (!block || block.base != base) return 0;
  count_as_freed(base, block.size);
  if (reuse == Reuse::kAtOnce) {
    add_growth(-static_cast<ptrdiff_t>(block.size));
    supply_.vacate(block.base);
  } else if (quarantine_.push_back(block.base)) {  // Otherwise a collection will reclaim it.
    State(State::kQuarantined).store(spans().state_of(base));
    quarantined_bytes_.store(quarantined_bytes() + block.size, std::memory_order_relaxed);
  }
  note_change_of(block);
  return supply_.spare_bytes();
}

Attrs Heap::change_attrs(const void* base, Attrs set, Attrs clear, Doomed doomed) {
  const Locked locked(lock_);
  const Block block = find(base, doomed);
  if (!block || block.base != base) return 0;
  // A doomed block that gains a finalizer is in use again, and must not look queued.
  const uint8_t revival = (set & ~block.attrs & kFinalize) != 0 ? State::kDoomed : 0;
  State::change(spans().state_of(base), set & kAllAttrs, (clear & kAllAttrs) | revival);
  note_change_of(block);
  const PageIndex span = spans().map().span_of(base);
  if ((set & kFinalize) != 0) supply_.spans().finalizable().set(span);
  const Scan before = scan_for(block.attrs);
  const Attrs changed = (block.attrs | set) & ~clear;
  const Scan after = scan_for(changed);
  if (((changed ^ block.attrs) & (kNoScan | kOfMany)) != 0) drop_layout(block);
  if (is_kept_by_base_only(block) && !ignores_interior(changed)) {
    has_reopened_interiors_ = true;
    supply_.spans().retagged().set(span);
  }
  if (before != Scan::kEveryWord && after != Scan::kNothing && after != before)
    supply_.spans().retagged().set(span);
  return block.attrs;
}

void Heap::forget_layout(const void* base) {
  if (!layouts_.is_open()) return;  // Spares every realloc the lock.
  const Locked locked(lock_);
  if (const Block block = if_at(base, find(base))) drop_layout(block);
}

// Needs the lock.
void Heap::drop_layout(const Block& block) {
  if (!layouts_.is_open() || layouts_.of(spans().map(), block.base) == nullptr) return;
  tags_.set(spans().map(), block.base, kNoTag);
  if (scan_for(block.attrs) == Scan::kEveryWord)
    supply_.spans().retagged().set(spans().map().span_of(block.base));
}

PageRange Heap::extend(const void* base, size_t least, size_t most) {
  if (least > capacity()) return {};
  const size_t min_pages = std::max<size_t>(divide_up(least, kPageSize), 1);
  const size_t max_pages = std::max(divide_up(std::min(most, capacity()), kPageSize), min_pages);
  for (bool has_grown = false;; has_grown = true) {
    ChunkRange room;
    PageRange added;
    Pool pool{};
    {
      const Locked locked(lock_);
      const Block block = find(base);
      if (block.base != base || block.size <= kMaxClassSize) return {};
      const PageIndex span = spans().map().span_of(base);
      pool = spans()[span].pool;
      const size_t end = span + block.size / kPageSize;
      const size_t allowed = std::min(max_pages, PageEntry::kMaxSpanPages - (end - span));
      if (allowed < min_pages) return {};
      size_t available = headroom_.use(supply_.pages(), pool, end, min_pages, allowed);
      if (available == 0) available = supply_.pages().free_pages_at(pool, end, allowed);
      if (available >= min_pages) {
        added = supply_.pages().take_at(pool, end, available);
        supply_.spans().lengthen(span, available);
        add_growth(static_cast<ptrdiff_t>(available * kPageSize));
        if (spans().colour_of(base) == marked_) add_marked_bytes(available * kPageSize);
      } else {
        room = {(end + available) / kChunkPages, divide_up(end + min_pages, kChunkPages)};
        const ChunkRange absent = supply_.pages().first_absent(room);
        if (has_grown || absent.first != room.first || absent.end != room.end) return {};
      }
    }
    if (added) backing_.prepare(added, pool, Density::kUnknown);
    if (added || !backing_.provide(room)) return added;
  }
}

void Heap::shrink(const void* base, size_t size) {
  const Locked locked(lock_);
  const Block block = if_at(base, find(base));
  const size_t kept = round_up(size, kPageSize);
  if (block.size <= kept) return;
  const size_t bytes = block.size - kept;
  const PageIndex span = spans().map().span_of(base);
  count_as_freed(base, bytes);
  add_growth(-static_cast<ptrdiff_t>(bytes));
  supply_.spans().shorten(span, bytes / kPageSize);
  note_change_of(block);
  supply_.pages().give_back(spans()[span].pool, span + kept / kPageSize, bytes / kPageSize);
}

void Heap::leave_headroom(const Block& block) {
  constexpr size_t kTimesItsSize = 32;
  const Pool pool = pool_for(block.attrs);
  const size_t first = (address_of(block.end()) - spans().map().base()) / kPageSize;
  PageAllocator& pages = supply_.pages();
  lock_.lock();
  // Addresses can be limited too, so take no more than the heap already uses.
  const size_t wanted = std::min(kTimesItsSize * block.size / kPageSize, spans().total_pages());
  const ChunkRange room{pages.page_count() / kChunkPages, divide_up(first + wanted, kChunkPages)};
  const bool is_at_top = first + pages.free_pages_at(pool, first, wanted) == pages.page_count();
  lock_.unlock();
  if (is_at_top && room.end <= backing_.capacity_chunks() / 2) backing_.provide(room);
  const Locked locked(lock_);
  headroom_.claim(pages, pool, first, room.end * kChunkPages - first);
}

bool Heap::reserve(size_t bytes) {
  if (bytes > capacity()) return false;
  lock_.lock();
  const ChunkRange room = supply_.pages().room_for(Pool::kScanned, divide_up(bytes, kPageSize));
  lock_.unlock();
  if (!backing_.provide(room)) return false;
  const Locked locked(lock_);
  backing_.keep_mapped_for(Backing::Reader::kReserve, true);
  reserved_pages_ = supply_.pages().touched_pages() + divide_up(bytes, kPageSize);
  return true;
}

bool Heap::sweep_until(Duration deadline) {
  do {
    const Locked locked(lock_);
    if (supply_.is_swept()) return true;
    supply_.sweep_some();
  } while (deadline == kNever || now() < deadline);
  return false;
}

void Heap::forget_reserve() {
  const Locked locked(lock_);
  reserved_pages_ = 0;
  backing_.keep_mapped_for(Backing::Reader::kReserve, false);
}

Heap::Totals Heap::totals() {
  DGCX_CHECK(lock_.is_held());
  const PageAllocator& pages = supply_.pages();
  return {.freed_bytes = freed_bytes_,
          .touched_bytes = pages.touched_pages() * kPageSize,
          .peak_touched_bytes = pages.peak_touched_pages() * kPageSize,
          .held_bytes = std::max(reserved_pages_, pages.touched_pages()) * kPageSize};
}

void Heap::release_quarantine() {
  DGCX_CHECK(lock_.is_held());
  for (const std::byte* block : quarantine_) supply_.vacate(block);
  quarantine_.clear();
  add_growth(-static_cast<ptrdiff_t>(quarantined_bytes_.exchange(0, std::memory_order_relaxed)));
}

void Heap::recover_from_fork() {
  const bool may_be_torn =
      lock_.is_held() || backing_.growth_lock().is_held() || supply_.has_readers();
  lock_.reset();
  backing_.growth_lock().reset();
  if (!may_be_torn) return;
  headroom_ = {};
  supply_.rebuild();
}

void Heap::begin_reading() {
  const Locked locked(lock_);
  supply_.add_reader();
}

void Heap::end_reading() {
  const Locked locked(lock_);
  supply_.remove_reader();
}

void Heap::forget_marked_bytes(Colour next) {
  marked_ = next;
  marked_bytes_ = 0;
  doomed_bytes_ = 0;
}

void Heap::start_sweep(Colour live, Sweep which) {
  DGCX_CHECK(lock_.is_held());
  supply_.start_sweep(live, which);
  array_era_.end();
  growth_.store(0, std::memory_order_relaxed);
}

// Needs the lock. A doomed block has been counted as reclaimed already.
void Heap::count_as_freed(const void* base, size_t bytes) {
  const State state = State::load(spans().state_of(base));
  if (state.has(State::kDoomed)) return;
  freed_bytes_ += bytes;
  if (state.colour() == marked_) marked_bytes_ -= static_cast<ptrdiff_t>(bytes);
}

// Needs the lock. The block is as it was before.
void Heap::note_change_of(const Block& block) {
  if ((block.attrs & kOfMany) != 0) array_era_.end();
}

// Needs the lock, so no read-modify-write is needed.
void Heap::add_growth(ptrdiff_t bytes) {
  growth_.store(growth() + bytes, std::memory_order_relaxed);
}

}  // namespace dgcx::gcx
