// Decides which chunks get a huge page.
//
// A huge page is much quicker to fault in and to mark, but one byte makes all of it resident. Small
// blocks fill their chunks. A larger one may be capacity that the program never uses, and nothing
// in its request says so. So such chunks start with small pages, as a trial, and when the next
// chunk is needed the kernel is asked how many of those were written. If most were, the next few
// chunks get huge pages on credit. The credit is a quarter of what has been dense so far, which
// bounds the waste when the program changes its ways.
//
// Needs the growth lock, but for the two questions. Makes system calls.
#pragma once

#include <array>
#include <atomic>

#include "base/bitmap.h"
#include "gcx/heap/page_allocator.h"

namespace dgcx::gcx {

enum class Density : bool { kUnknown, kFull };

class HugePages {
 public:
  // Huge pages would add megabytes to a small program, so the heap starts with ordinary ones.
  static constexpr size_t kSmallPagedChunks = 4;

  void attach(const AddressSpace& space);

  bool is_decided(const PageRange& range) const;
  // Whether the last trial of this pool failed, and this block starts in small pages.
  bool is_likely_sparse(const void* block, Pool pool) const;
  // For pages that have just been taken, before they are touched.
  void decide(const PageRange& range, Pool pool, Density density, size_t heap_chunks);

  // Part of the chunk has gone back to the system, which would fill the holes again to make a huge
  // page of what is left. So it has small pages until it is next allocated in.
  void keep_holes_in(size_t chunk, size_t heap_chunks);
  void note_unmapped(size_t chunk);

 private:
  struct Trial {
    size_t first_page = 0;  // These have small pages, and have yet to be judged.
    size_t end_page = 0;
    size_t dense_chunks = 0;  // In a row.
    size_t credit = 0;
    size_t failures = 0;
    std::atomic<bool> has_failed{false};  // Relaxed: it is only a hint.
    size_t rest = 0;                      // Chunks to go before the kernel is asked again.
  };

  bool earns_huge_page(Trial& trial, size_t chunk, const PageRange& unwritten) const;
  void judge(Trial& trial, size_t end_page) const;
  bool may_split_mappings(size_t heap_chunks) const;
  void advise(void (*advice)(uintptr_t, size_t), size_t first_chunk, size_t end_chunk) const;

  uintptr_t base_ = 0;
  Bitmap decided_;
  Bitmap huge_;
  std::array<Trial, kPoolCount> trials_{};
};

}  // namespace dgcx::gcx
