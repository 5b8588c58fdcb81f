// Hands out ranges of pages, lowest address first, which keeps the heap compact and reuses warm
// memory.
//
// Each pool has a bitmap of the pages that it may take. A wholly free chunk appears in both, and
// leaves one as soon as the other takes a page from it. Freed neighbours merge for nothing. A
// chunk that is not mapped is *absent*, and in neither.
//
// Not thread-safe, and makes no system call.
#pragma once

#include <array>

#include "base/bitmap.h"
#include "gcx/heap/address_space.h"
#include "gcx/heap/fit_index.h"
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

  bool is_absent(size_t chunk) const { return absent_.test(chunk); }

  // The chunks that must be there for `count` pages to be free, as low as absent chunks allow, or
  // else at the top.
  ChunkRange room_for(Pool pool, size_t count) const;
  // The first stretch of those that is absent or past the top. It may be empty.
  ChunkRange first_absent(ChunkRange range) const;
  // For such a stretch: the first makes it free. After the second, it is never asked for again,
  // and nor is any before it.
  void add_chunks(ChunkRange range);
  void pass_over(ChunkRange range);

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
  // Makes absent the first free chunk from `from` on that has only idle and untouched pages, and
  // returns it, or else the number of chunks.
  size_t remove_idle_chunk(size_t from);
  void note_discarded(const PageRange& range);

 private:
  struct PoolPages {
    Bitmap free;
    FitIndex fits;

    void add(size_t begin, size_t end);
    void remove(size_t begin, size_t end, size_t page_count);
  };

  size_t chunk_count() const { return page_count_ / kChunkPages; }
  void withhold(Pool pool, size_t first, size_t end);

  PoolPages& pages_of(Pool pool) { return pools_[static_cast<size_t>(pool)]; }
  const PoolPages& pages_of(Pool pool) const { return pools_[static_cast<size_t>(pool)]; }
  PoolPages& rival_of(Pool pool) { return pools_[1 - static_cast<size_t>(pool)]; }

  std::array<PoolPages, kPoolCount> pools_{};
  Bitmap touched_;
  Bitmap idle_;
  Bitmap scanned_chunks_;
  Bitmap absent_;
  size_t first_usable_absent_ = 0;
  size_t page_count_ = 0;
  size_t touched_pages_ = 0;
  size_t peak_touched_pages_ = 0;  // Up to the last discard.
  size_t taken_pages_ = 0;
};

}  // namespace dgcx::gcx
