// The spans: ranges of pages that hold blocks of one size, or a single large block.
//
// Lookups need no lock. Everything else needs the heap lock.
#pragma once

#include <span>

#include "base/bitmap.h"
#include "gcx/heap/nursery.h"
#include "gcx/heap/page_allocator.h"
#include "gcx/heap/page_map.h"
#include "gcx/heap/reservation.h"
#include "gcx/heap/state_arrays.h"

namespace dgcx::gcx {

enum class SpanUse : uint8_t {
  kIdle,    // Too full to be worth listing, or not swept yet.
  kListed,  // In a bin, waiting for a thread.
  kOwned,   // One thread allocates from it.
};

struct Span {
  [[no_unique_address]] Reservation reservation;
  std::atomic<uint32_t> pages;  // Read without the lock for a large block, which can grow.
  PageIndex next;               // In its bin, its owner's list, or that waiting for readers.
  union {
    PageIndex previous;    // In its bin.
    uint32_t first_pages;  // What a large block had before it grew.
  };
  uint16_t vacancies;     // For its next owner. Too high if the last one reused freed slots.
  uint16_t unused_pages;  // At the end of a large block. See clear_past().
  SizeClass size_class;
  Pool pool;
  SpanUse use;
  // No vacant slot has ever been written. Relaxed: it is cleared before a slot becomes vacant.
  std::atomic<bool> is_pristine;

  const SpanLayout& layout() const { return kLayouts[size_class]; }
  bool is_large() const { return size_class == kLargeClass; }
  size_t bytes() const { return pages.load(std::memory_order_relaxed) * kPageSize; }
  size_t block_size() const { return is_large() ? bytes() : layout().block_size; }
};
static_assert(sizeof(Span) == kSpanBytes);

class SpanTable {
 public:
  void attach(const AddressSpace& space);

  const PageMap& map() const { return map_; }
  void set_extent(size_t pages) { map_.set_extent(pages * kPageSize); }
  size_t page_count() const { return map_.extent() / kPageSize; }

  Span& operator[](PageIndex span) const { return spans_[span]; }

  // One byte for each block.
  std::span<uint8_t> states(PageIndex span) const {
    return {map_.states_of(span), spans_[span].layout().blocks};
  }

  Slot slot(PageIndex span, size_t index) const {
    const size_t size = spans_[span].block_size();
    return {map_.start_of(span) + index * size, size, map_.states_of(span) + index};
  }

  size_t large_block_size(const std::byte* base) const {
    return spans_[(address_of(base) - map_.base()) / kPageSize].bytes();
  }

  // For markers: the slot that holds this address, unless it is free. It may be reserved, or dead
  // and not swept yet.
  [[gnu::always_inline]] Block find(const void* address) const {
    if (!map_.covers(address_of(address))) return {};
    const Slot slot = map_.slot_at(address_of(address));
    const State state = State::peek(slot.state);
    if (!state.is_allocated()) return {};
    return {slot.base, slot.size != 0 ? slot.size : large_block_size(slot.base), state.attrs()};
  }

  // The state of the slot that holds a covered address.
  uint8_t* state_of(const void* address) const {
    return map_.small_slot_at(address_of(address)).state;
  }

  // For tables that run parallel to the states.
  size_t state_index_of(const void* address) const { return state_of(address) - map_.states_at(0); }
  size_t state_index_limit() const { return state_arrays_.top(); }

  Slot slot_of(const void* address) const {
    Slot slot = map_.slot_at(address_of(address));
    if (slot.size == 0) slot.size = large_block_size(slot.base);
    return slot;
  }

  // Of any address.
  Colour colour_of(const void* address) const {
    return map_.covers(address_of(address)) ? State::load(state_of(address)).colour()
                                            : Colour::kFree;
  }

  // Visits the spans whose first page is set in `which`, in address order.
  template <typename Visit>
  void for_each_span(const Bitmap& which, Visit visit) const {
    const size_t end = page_count();
    for (size_t span = 0; (span = which.next_set(span, end)) != end; ++span) visit(span);
  }

  template <typename Visit>
  void for_each_slot(PageIndex span, Visit visit) const {
    Slot each = slot(span, 0);
    for (const uint8_t* end = each.state + spans_[span].layout().blocks; each.state != end;
         ++each.state) {
      visit(each);
      each.base += each.size;
    }
  }

  template <typename Visit>
  void for_each_slot(const Bitmap& which, Visit visit) const {
    for_each_span(which, [&](PageIndex span) { for_each_slot(span, visit); });
  }

  // Makes a span with every slot vacant.
  void create(const PageRange& range, SizeClass size_class, Pool pool);
  // Before a young block with these attributes is put in the span.
  void prepare_for(PageIndex span, Attrs attrs);
  // Adds the pages that follow a large block to it.
  void lengthen(PageIndex span, size_t pages);
  // The reverse. The caller frees the pages.
  void shorten(PageIndex span, size_t pages);
  // Every slot must be vacant. The caller frees the pages.
  void destroy(PageIndex span);
  // Finishes a destroy() that a fork has cut short.
  void rebuild();

  size_t total_pages() const { return total_pages_; }
  size_t large_count() const { return large_count_; }

  // A bit at the first page of each span.
  const Bitmap& starts() const { return starts_; }
  // A bit at the first page of each span that may hold a block with kFinalize.
  Bitmap& finalizable() { return finalizable_; }
  // Likewise for a block that waits for its finalizer.
  Bitmap& doomed() { return doomed_; }
  // Likewise for a block that was not worth scanning when it was allocated or marked, and now is.
  Bitmap& retagged() { return retagged_; }
  StateArrays& state_arrays() { return state_arrays_; }
  Nursery& nursery() { return nursery_; }
  const Nursery& nursery() const { return nursery_; }

 private:
  void forget_pages(size_t first, size_t end);
  void map_pages(PageIndex span, size_t from, size_t to, size_t state_offset);

  PageMap map_;
  Span* spans_ = nullptr;
  Bitmap starts_;
  Bitmap finalizable_;
  Bitmap doomed_;
  Bitmap retagged_;
  // Apart from the map, which every thread reads all the time.
  alignas(kCacheLineSize) StateArrays state_arrays_;
  Nursery nursery_;
  size_t total_pages_ = 0;
  size_t large_count_ = 0;
};

}  // namespace dgcx::gcx
