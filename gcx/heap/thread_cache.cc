#include "gcx/heap/thread_cache.h"

#include <cstring>
#include <utility>

#include "gcx/heap/clearing.h"
#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {
namespace {

// Zeroing or prefetching a window brings it into the first-level cache just ahead of its use.
constexpr size_t kZeroedWindowBytes = 8 * kKiB;
constexpr size_t kPrefetchedBytes = 2 * kKiB;
constexpr size_t kLargestPrefetched = 256;  // A larger block may be written only here and there.

// A window that has been busy gets several spans for one hold of the heap lock. Those that it has
// yet to use count as allocated, so they stay a small part of what it takes between collections.
constexpr size_t kMostSpansAtOnce = 16;
constexpr size_t kRecentSpansPerSpan = 8;

void prefetch_for_writing(const std::byte* start, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kCacheLineSize) __builtin_prefetch(start + at, 1);
}

// For small blocks, where a call to memset() would cost more than the stores.
void zero_granules(std::byte* block, size_t size) {
  for (const std::byte* end = block + size; block != end; block += kGranule) {
    std::memset(block, 0, kGranule);
    asm("" : "+r"(block));  // Or the compiler turns the loop into that call.
  }
}

// These take the slots that a mask picks from those at `start`, and return how many there are.
size_t prepare_stretch(const Span& span, std::byte* start, uint8_t* states, uint64_t slots,
                       Attrs attrs) {
  const size_t count = std::bit_width(slots);
  const size_t bytes = count * span.layout().block_size;
  if (!ThreadCache::zeroes(attrs)) {
    if (span.layout().block_size <= kLargestPrefetched)
      prefetch_for_writing(start, std::min(bytes, kPrefetchedBytes));
  } else if (!may_be_partly_used(span.size_class)) {
    std::memset(start, 0, bytes);
  } else if (!span.is_pristine.load(std::memory_order_relaxed)) {
    clear_what_was_written(start, bytes);
  }
  // Release: a search for finalizers must not take stale contents for a vtable pointer, nor a query
  // miss the reservation.
  std::atomic_thread_fence(std::memory_order_release);
  std::memset(states, State::young(attrs).bits(), count);
  return count;
}

size_t prepare_scattered(std::byte* start, size_t size, uint8_t* states, uint64_t slots,
                         Attrs attrs) {
  size_t count = 0;
  for_each_bit(slots, [&](size_t slot) {
    if (ThreadCache::zeroes(attrs)) {
      zero_granules(start + slot * size, size);
    } else {
      __builtin_prefetch(start + slot * size, 1);
    }
    std::atomic_thread_fence(std::memory_order_release);  // As above.
    State::young(attrs).store(states + slot);
    ++count;
  });
  return count;
}

}  // namespace

template <typename Self, typename Visit>
void ThreadCache::for_each_window(Self& self, Visit visit) {
  for_each_bit(self.used_attrs_, [&](Attrs attrs) {
    for_each_bit(self.used_classes_[attrs], [&](SizeClass size_class) {
      auto& window = self.front_.windows[index_of(size_class, attrs)];
      if (window.first_span != kNoPage) visit(window, size_class, attrs);
    });
  });
}

std::byte* ThreadCache::refill_nearby_and_take(const SpanTable& spans, SizeClass size_class,
                                               Attrs attrs) {
  const Window& window = window_for(size_class, attrs);
  if (window.first_span == kNoPage ||
      !start_window(spans, span_of(spans, window), window.next_slot, attrs)) {
    return nullptr;
  }
  return take(size_class, attrs);
}

std::byte* ThreadCache::refill_and_take(Heap& heap, SizeClass size_class, Attrs attrs) {
  // A finalizer may have refilled the window since the fast path failed.
  if (std::byte* block = take(size_class, attrs)) return block;
  const SpanTable& spans = heap.spans();
  Window& window = window_for(size_class, attrs);
  PageIndex span = window.first_span == kNoPage ? kNoPage : span_of(spans, window);
  for (size_t from = window.next_slot; span == kNoPage || !start_window(spans, span, from, attrs);
       from = 0) {
    if (span != kNoPage) span = spans[span].next;
    if (span != kNoPage) continue;
    const size_t wanted =
        std::clamp<size_t>(window.recent_spans / kRecentSpansPerSpan, 1, kMostSpansAtOnce);
    span = window.first_span = heap.exchange_spans(window.first_span, size_class, attrs, wanted);
    if (span == kNoPage) return nullptr;
    window.recent_spans = std::min<size_t>(window.recent_spans + wanted, UINT8_MAX);
    used_attrs_ |= uint64_t{1} << attrs;
    used_classes_[attrs] |= uint64_t{1} << size_class;
  }
  return take(size_class, attrs);
}

// False if the span has no vacant slot from `from` on.
bool ThreadCache::start_window(const SpanTable& spans, PageIndex span, size_t from, Attrs attrs) {
  const PageEntry entry = spans.map().entry(span);
  const SpanLayout& layout = kLayouts[entry.size_class()];
  uint8_t* states = spans.map().states_at(entry.state_offset());
  uint64_t slots = 0;
  size_t group_end = 0;
  for (;; from = group_end) {
    if (from >= layout.blocks) {
      spans[span].reservation.end();
      return false;
    }
    const size_t group = round_down(from, kGroupSlots);
    group_end = std::min<size_t>(group + kGroupSlots, layout.blocks);
    slots = vacant_slots(states + group, group_end - group) >> (from - group);
    if (slots != 0) break;
  }
  const size_t first = from + std::countr_zero(slots);
  const size_t longest = zeroes(attrs) ? layout.index_of(kZeroedWindowBytes - 1) + 1 : kGroupSlots;
  size_t length = std::min(longest, group_end - first);
  slots = slots >> (first - from) & low_bits(length);
  Window& window = window_for(entry.size_class(), attrs);
  if (sampler_.is_on()) [[unlikely]] {
    slots = cut_before_pick(window, slots, layout.block_size);
    length = std::bit_width(slots);
  }

  std::byte* start = spans.map().start_of(span) + first * layout.block_size;
  spans[span].reservation.begin(first, window.reserved);
  window.base = address_of(start);
  window.block_size = layout.block_size;
  window.threshold = tags_ == nullptr ? 0 : UINT64_MAX;
  window.tags = nullptr;
  if (tags_ != nullptr) [[unlikely]] {
    Tag* tags = tags_->of_span(entry);
    window.tags = tags == nullptr ? lost_tags_.data() : tags + first;
    window.expected_type.store(&window, std::memory_order_relaxed);
  }
  window.granted = slots;
  window.next_slot = first + length;
  // Release: a query that sees these bits must see that the window has moved.
  window.reserved.store(slots, std::memory_order_release);

  const size_t count =
      (slots & (slots + 1)) == 0
          ? prepare_stretch(spans[span], start, states + first, slots, attrs)
          : prepare_scattered(start, layout.block_size, states + first, slots, attrs);
  add_claimed(count * layout.block_size);
  return true;
}

void ThreadCache::expect_type(const Block& block, const void* type, Tag tag) {
  front_.tags.add(type, block.attrs, tag);
  if (block.size > kMaxClassSize) return;
  Window& window = window_for(kClassOf[block.size], block.attrs);
  const uint64_t reserved = window.reserved.load(std::memory_order_relaxed);
  if (window.tags == nullptr || reserved == 0) return;
  const size_t first = std::countr_zero(reserved);
  const size_t end = std::bit_width(reserved);
  if (reserved >> first != low_bits(end - first)) return;  // Live blocks lie between them.
#pragma GCC unroll 8
  for (Tag& place : std::span(window.tags + first, end - first))
    __atomic_store_n(&place, tag, __ATOMIC_RELAXED);
  window.expected_type.store(type, std::memory_order_relaxed);
}

void ThreadCache::forget_types() {
  if (tags_ == nullptr) return;
  front_.tags.clear();
  for_each_window(*this, [](Window& window, SizeClass /*size_class*/, Attrs /*attrs*/) {
    window.expected_type.store(&window, std::memory_order_relaxed);
  });
}

// The first slot is about to be taken on the slow path anyway. Returns those that may follow it.
uint64_t ThreadCache::cut_before_pick(Window& window, uint64_t slots, size_t block_size) {
  has_picked_ = window.is_cut_short || sampler_.picks(block_size);
  uint64_t beyond = slots & (slots - 1);
  for (size_t passed = sampler_.pass(std::popcount(beyond), block_size); passed != 0; --passed)
    beyond &= beyond - 1;
  window.is_cut_short = beyond != 0;
  return slots & ~beyond;
}

Block ThreadCache::allocate_large(Heap& heap, size_t size, size_t alignment, Attrs attrs,
                                  Density density, size_t& dirty_bytes) {
  const PageRange pages =
      heap.take_large_span(divide_up(size, kPageSize), alignment, attrs, density);
  if (!pages) return {};
  const Slot slot = heap.spans().slot(pages.first, 0);
  dirty_bytes = pages.dirty * kPageSize;
  if ((attrs & kFinalize) != 0) {
    // Hosts find a block's finalizer through its first or last words.
    std::memset(slot.base, 0, kGranule);
    std::memset(slot.base + slot.size - kGranule, 0, kGranule);
    std::atomic_thread_fence(std::memory_order_release);  // As for a window.
  }
  State::young(attrs).store(slot.state);
  latest_large_ = slot.base;
  has_picked_ = sampler_.picks(slot.size);
  add_claimed(slot.size);
  return slot.block();
}

void ThreadCache::note_borrowed(const std::byte* block, size_t size) {
  latest_borrowed_[borrowings_++ % latest_borrowed_.size()] = block;
  has_picked_ = sampler_.picks(size);
  add_claimed(size);
}

void ThreadCache::return_spans(Heap& heap) {
  claimed_bytes_ = allocated_bytes();
  for_each_window(*this, [&](Window& window, SizeClass /*size_class*/, Attrs /*attrs*/) {
    fill_reserved_states(heap.spans(), window, State(State::kVacant));
    window.reserved = 0;
    heap.spans()[span_of(heap.spans(), window)].reservation.end();
    window.recent_spans = 0;
    window.is_cut_short = false;
    heap.return_spans(std::exchange(window.first_span, kNoPage));
  });
  used_attrs_ = 0;
}

size_t ThreadCache::retire(Heap& heap) {
  return_spans(heap);
  latest_large_ = nullptr;
  latest_borrowed_ = {};
  sampler_ = {};
  if (std::exchange(tags_, nullptr) != nullptr) front_.tags.clear();
  return std::exchange(claimed_bytes_, 0);
}

size_t ThreadCache::allocated_bytes() const {
  size_t bytes = claimed_bytes_;
  for_each_window(*this, [&](const Window& window, SizeClass size_class, Attrs /*attrs*/) {
    bytes -= size_t{kClassSizes[size_class]} * std::popcount(window.reserved.load());
  });
  return bytes;
}

void ThreadCache::fill_reserved_states(const SpanTable& spans, const Window& window, State state) {
  uint8_t* states = spans.state_of(pointer_to(window.base));
  for_each_bit(window.reserved, [&](size_t slot) { state.store(states + slot); });
}

void ThreadCache::colour_reserved(const SpanTable& spans, Colour colour) const {
  for_each_window(*this, [&](const Window& window, SizeClass /*size_class*/, Attrs attrs) {
    fill_reserved_states(spans, window, State(attrs).with_colour(colour));
  });
}

size_t ThreadCache::reserved_bytes(const SpanTable& spans, Colour colour) const {
  size_t bytes = 0;
  for_each_window(*this, [&](const Window& window, SizeClass size_class, Attrs /*attrs*/) {
    const uint8_t* states = spans.state_of(pointer_to(window.base));
    for_each_bit(window.reserved, [&](size_t slot) {
      if (State::load(states + slot).colour() == colour) bytes += kClassSizes[size_class];
    });
  });
  return bytes;
}

void ThreadCache::sweep_owned_spans(SpanSupply& supply) {
  SpanTable& spans = supply.spans();
  forget_types();
  for_each_window(*this, [&](Window& window, SizeClass /*size_class*/, Attrs attrs) {
    const PageIndex kept = span_of(spans, window);
    for (PageIndex span = window.first_span; span != kNoPage; span = spans[span].next) {
      if (span != kept) spans[span].use = SpanUse::kIdle;
    }
    window.first_span = kept;
    spans[kept].next = kNoPage;
    window.recent_spans /= 2;
    supply.sweep_owned(kept);
    spans.prepare_for(kept, attrs);  // The owner will go on filling it.
  });
}

void ThreadCache::for_each_owned_span(const SpanTable& spans,
                                      FunctionRef<void(PageIndex, SizeClass)> visit) const {
  for_each_window(*this, [&](const Window& window, SizeClass size_class, Attrs /*attrs*/) {
    for (PageIndex span = window.first_span; span != kNoPage; span = spans[span].next)
      visit(span, size_class);
  });
}

void ThreadCache::for_each_latest_block(FunctionRef<void(const void*)> visit) const {
  visit(latest_large_);
  for (const std::byte* block : latest_borrowed_) visit(block);
  for_each_window(*this, [&](const Window& window, SizeClass size_class, Attrs /*attrs*/) {
    // A refill takes the first slot before it leaves the gate.
    const size_t latest = std::bit_width(window.granted & ~window.reserved) - 1;
    visit(pointer_to(window.base + latest * kClassSizes[size_class]));
  });
}

}  // namespace dgcx::gcx
