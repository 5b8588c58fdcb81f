// Where spans come from and go back to: the bins, the free pages, and the lazy sweep that refills
// both.
//
// A collection only notes which spans are unswept. Threads that need space then sweep them a few at
// a time in address order, reading state bytes and never the blocks. New spans are placed only
// behind the sweep's frontier, so memory that has just become free is used before the heap touches
// more.
//
// Everything here needs the heap lock, and makes no system call.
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
  void grow_to(size_t regions);

  SpanTable& spans() { return spans_; }
  const SpanTable& spans() const { return spans_; }
  PageAllocator& pages() { return pages_; }
  // Of free pages that have not gone back to the system.
  size_t spare_bytes() const { return (pages_.touched_pages() - spans_.total_pages()) * kPageSize; }

  // A listed span or a new one. If there is none, sweep more, or else grow.
  PageIndex take_span(Pool pool, SizeClass size_class);
  PageRun take_large_span(Pool pool, size_t pages);

  // Files a swept span that nobody owns by its vacancies: as free pages, in a bin, or nowhere.
  void file(PageIndex index);
  // Makes one slot available again.
  void vacate(const std::byte* block);

  // Rule "vanishing memory". A concurrent marker may have looked a slot up and not yet marked it,
  // so no span's states go to another span while there is a reader.
  void add_reader() { ++readers_; }
  void remove_reader();

  // World stopped. Every block that is not `live` is dead from here on.
  void start_sweep(Colour live, Sweep which);
  // World stopped. An owned span cannot wait for the lazy sweep, since its owner writes its states.
  void sweep_owned(PageIndex span);

  // The colour of the blocks that survived the last collection.
  Colour live_colour() const { return live_; }
  bool is_swept() const { return frontier_ == kSwept; }
  void sweep_some();

 private:
  static constexpr size_t kSwept = SIZE_MAX;

  void sweep(PageIndex span);
  void release(PageIndex index);

  SpanTable spans_;
  PageAllocator pages_;
  Bins bins_;
  Bitmap unswept_;
  size_t frontier_ = kSwept;  // No unswept span starts below this page.
  Colour live_ = Colour::kEven;
  bool retires_half_full_ = false;
  unsigned readers_ = 0;
  PageIndex first_awaiting_readers_ = kNoPage;  // Large spans whose blocks have been freed.
};

}  // namespace dgcx::gcx
