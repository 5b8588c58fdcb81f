#pragma once

#include <atomic>

#include "base/bitmap.h"
#include "base/math.h"
#include "gcx/heap/page_map.h"

namespace dgcx::gcx {

// The spans that threads have allocated in since the last collection, and so the only ones that can
// hold a young block. Changing it needs the heap lock.
class Nursery {
 public:
  void attach(const AddressSpace& space) {
    spans_ = Bitmap(space.start_of<uint64_t>(Area::kNursery));
  }

  // A bit at the first page of each.
  const Bitmap& spans() const { return spans_; }
  // The size of those that can hold pointers, which a minor collection must go over. No lock.
  size_t scanned_bytes() const { return scanned_bytes_.load(std::memory_order_relaxed); }
  // As that, less the spans that threads kept through the last collection. No collection can make
  // those fewer, so they must not make the next one due.
  size_t added_bytes() const {
    return less(scanned_bytes(), kept_bytes_.load(std::memory_order_relaxed));
  }
  void note_kept_spans() { kept_bytes_.store(scanned_bytes(), std::memory_order_relaxed); }

  void add(PageIndex span, Pool pool, size_t bytes) {
    if (spans_.test(span)) return;
    spans_.set(span);
    note_growth(span, pool, bytes);
  }

  void note_growth(PageIndex span, Pool pool, ptrdiff_t bytes) {
    if (pool == Pool::kScanned && spans_.test(span))
      scanned_bytes_.store(scanned_bytes() + bytes, std::memory_order_relaxed);
  }

  void remove(PageIndex span, Pool pool, size_t bytes) {
    note_growth(span, pool, -static_cast<ptrdiff_t>(bytes));
    spans_.clear(span);
  }

  void clear(size_t page_count) {
    spans_.clear_range(0, page_count);
    scanned_bytes_.store(0, std::memory_order_relaxed);
  }

 private:
  Bitmap spans_;
  // Relaxed: a stale value only moves a collection by one refill.
  std::atomic<size_t> scanned_bytes_{0};
  std::atomic<size_t> kept_bytes_{0};
};

}  // namespace dgcx::gcx
