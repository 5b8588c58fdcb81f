// Where spans come from and go back to: the bins, the free pages, and the lazy sweep that refills
// both.
//
// A collection only notes which spans are unswept. Threads that need space then sweep them a few at
// a time in address order, reading state bytes and never the blocks. New spans are placed only
// behind the sweep's frontier, so memory that has just become free is used before the heap touches
// more.
//
// Everything here but find() needs the heap lock, and nothing makes a system call.
#pragma once

#include "gcx/heap/bins.h"
#include "gcx/heap/page_allocator.h"
#include "gcx/heap/span_table.h"

namespace dgcx::gcx {

enum class Sweep : uint8_t {
  kAll,
  kNursery,
  // Also retires the scanned spans that are half full of old blocks, until a sweep of all. To
  // allocate between those makes the next minor collection scan them again.
  kNurseryWithRoomToSpare,
};

class SpanSupply {
 public:
  void attach(const AddressSpace& space);

  SpanTable& spans() { return spans_; }
  const SpanTable& spans() const { return spans_; }
  PageAllocator& pages() { return pages_; }
  // Of free pages that have not gone back to the system.
  size_t spare_bytes() const { return (pages_.touched_pages() - spans_.total_pages()) * kPageSize; }

  // Rule "exact answers". The block that holds this address, if it has been handed out and has not
  // been freed or found dead since. A doomed block counts if sees_doomed(). No lock.
  template <typename Predicate>
  [[gnu::always_inline]] Block find(const void* address, Predicate sees_doomed) const {
    const PageMap& map = spans_.map();
    const size_t offset = address_of(address) - map.base();
    if (offset >= map.extent()) return {};
    const size_t page = offset / kPageSize;
    const PageEntry entry = map.entry(page);
    const size_t first_page = page - entry.pages_into_span();
    if (unswept_.peek(first_page) && awaits_sweep(address)) [[unlikely]]
      return {};
    const size_t index = PageMap::index_at(address_of(address), entry);
    const Slot slot = map.slot_at(address_of(address), entry);
    const State state = State::peek(slot.state);
    if (!state.is_allocated() || map.entry(page) != entry) return {};
    if (state.has(State::kDoomed) && !sees_doomed()) [[unlikely]]
      return {};
    const Span& span = spans_[first_page];
    if (span.reservation.holds(index)) [[unlikely]]
      return {};
    // The caller's only pointer may be this one, and an offset would not keep the block alive.
    asm volatile("" : : "r"(address), "r"(slot.base));
    return {slot.base, slot.size != 0 ? slot.size : span.bytes(), state.attrs()};
  }

  // A listed span or a new one. If there is none, sweep more, or else grow.
  PageIndex take_span(Pool pool, SizeClass size_class);
  PageRange take_large_span(Pool pool, size_t pages, size_t alignment);

  // Files a swept span that nobody owns by its vacancies: as free pages, in a bin, or nowhere.
  void file(PageIndex index);
  // Makes one slot available again.
  void vacate(const std::byte* block);

  // Rule "vanishing memory". A concurrent marker may have looked a slot up and not yet marked it,
  // so no span's states go to another span while there is a reader.
  void add_reader() { ++readers_; }
  void remove_reader();
  bool has_readers() const { return readers_ != 0; }

  // Works out everything else again from which spans exist, and forgets any readers.
  void rebuild();

  // Gate closed. Every block that is not `live` is dead from here on.
  void start_sweep(Colour live, Sweep which);
  // Gate closed. An owned span cannot wait for the lazy sweep, since its owner writes its states.
  void sweep_owned(PageIndex span);

  // The colour of the blocks that survived the last collection.
  Colour live_colour() const { return live_.load(std::memory_order_relaxed); }
  bool is_swept() const { return frontier_ == kSwept; }
  void sweep_some();

 private:
  static constexpr size_t kSwept = SIZE_MAX;

  // Whether the sweep will find no survivor at this address. No lock.
  [[gnu::cold]] bool awaits_sweep(const void* address) const;
  void sweep(PageIndex span);
  void release(PageIndex index);

  SpanTable spans_;
  PageAllocator pages_;
  Bins bins_;
  // Apart from what every holder of the heap lock changes, since every query reads these.
  alignas(kCacheLineSize) Bitmap unswept_;
  std::atomic<Colour> live_{Colour::kEven};
  std::atomic<size_t> sweeps_{0};
  bool retires_half_full_ = false;
  alignas(kCacheLineSize) unsigned readers_ = 0;
  size_t frontier_ = kSwept;                    // No unswept span starts below this page.
  PageIndex first_awaiting_readers_ = kNoPage;  // Large spans whose blocks have been freed.
};

}  // namespace dgcx::gcx
