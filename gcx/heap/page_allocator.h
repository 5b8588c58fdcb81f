// Hands out ranges of pages, lowest address first, which keeps the heap compact and reuses warm
// memory.
//
// Each pool has a bitmap of the pages that it may take. A wholly free chunk appears in both, and
// leaves one as soon as the other takes a page from it. Freed neighbours merge for nothing. For
// each range length a hint says where the search may start, so that a fragmented prefix is passed
// once and not on every call.
//
// Not thread-safe, and makes no system call.
#pragma once

#include <array>

#include "base/bitmap.h"
#include "gcx/heap/address_space.h"
#include "gcx/heap/page_map.h"

namespace dgcx::gcx {

struct PageRange {
  PageIndex first = kNoPage;
  size_t count = 0;
  // This many pages at the start may hold old data. The others are zero.
  size_t dirty = 0;

  explicit operator bool() const { return first != kNoPage; }
  size_t end() const { return first + count; }
};

class PageAllocator {
 public:
  void attach(const AddressSpace& space);

  size_t page_count() const { return page_count_; }
  // Pages that have been handed out and not discarded since.
  size_t touched_pages() const { return touched_pages_; }
  size_t peak_touched_pages() const { return std::max(peak_touched_pages_, touched_pages_); }
  // Ever.
  size_t taken_pages() const { return taken_pages_; }

  // A bit for each chunk in which the scanned pool has taken a page.
  const Bitmap& scanned_chunks() const { return scanned_chunks_; }

  // Adds free chunks at the top, up to this many in all.
  void grow_to(size_t chunks);
  // How many chunks the heap needs in all for `count` pages to be free at its top.
  size_t chunks_needed(Pool pool, size_t count) const;

  // The first fit that starts below `limit`, or none.
  PageRange take(Pool pool, size_t count, size_t limit);
  // How many of the `wanted` pages from `first` on the pool could take.
  size_t free_pages_at(Pool pool, size_t first, size_t wanted) const;
  PageRange take_at(Pool pool, size_t first, size_t count);
  // Keeps as many of them as are free and untouched from other takers, and returns how many. They
  // can then be taken with take_at(), or given back.
  size_t withhold_untouched(Pool pool, size_t first, size_t wanted);
  void give_back(Pool pool, size_t first, size_t count);
  // Keeps only the record of which pages have been touched.
  void free_all();

  // The pages that are free and touched now count as idle, each until it is taken.
  void mark_idle();
  // The end of the first chunk by which `count` idle pages have been passed.
  size_t skip_idle(size_t count) const;
  // Takes the pool's first idle range from `from` on, within one chunk and in whole multiples of
  // `alignment`, for the caller to discard and give back.
  PageRange take_idle(Pool pool, size_t from, size_t alignment);
  void note_discarded(const PageRange& range);

 private:
  static constexpr size_t kHintedLengths = 64;

  struct PoolPages {
    Bitmap free;
    // No free range of n pages starts below hints[n - 1], unless it holds a page at or above
    // lowest_freed. The last hint serves all longer ranges too.
    std::array<PageIndex, kHintedLengths> hints{};
    size_t lowest_freed = SIZE_MAX;

    void lower_hints();
    void add(size_t begin, size_t end);
  };

  void withhold(Pool pool, size_t first, size_t end);

  PoolPages& pages_of(Pool pool) { return pools_[static_cast<size_t>(pool)]; }
  const PoolPages& pages_of(Pool pool) const { return pools_[static_cast<size_t>(pool)]; }
  PoolPages& rival_of(Pool pool) { return pools_[1 - static_cast<size_t>(pool)]; }

  std::array<PoolPages, kPoolCount> pools_{};
  Bitmap touched_;
  Bitmap idle_;
  Bitmap scanned_chunks_;
  size_t page_count_ = 0;
  size_t touched_pages_ = 0;
  size_t peak_touched_pages_ = 0;  // Up to the last discard.
  size_t taken_pages_ = 0;
};

}  // namespace dgcx::gcx
