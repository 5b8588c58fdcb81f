// The part of the heap that threads share, behind one lock. No zeroing, system call or finalizer
// runs under that lock, and a collector holds it for the whole pause.
#pragma once

#include "base/clock.h"
#include "base/lock.h"
#include "base/mapped_vector.h"
#include "gcx/heap/array_memo.h"
#include "gcx/heap/backing.h"
#include "gcx/heap/headroom.h"
#include "gcx/heap/layouts.h"

namespace dgcx::gcx {

// Whether a doomed block counts as one.
enum class Doomed : bool { kHidden, kSeen };

class Heap {
 public:
  bool open(size_t capacity) {
    array_era_.end();
    return backing_.open(capacity);
  }
  size_t capacity() const { return backing_.capacity_chunks() * kChunkSize; }

  // No lock. See SpanSupply::find().
  template <typename Predicate>
  [[gnu::always_inline]] Block find(const void* address, Predicate sees_doomed) const {
    return supply_.find(address, sees_doomed);
  }
  Block find(const void* address, Doomed doomed = Doomed::kSeen) const {
    return find(address, [&] { return doomed == Doomed::kSeen; });
  }
  const SpanTable& spans() const { return supply_.spans(); }
  const Tags& tags() const { return tags_; }
  const ArrayEra& array_era() const { return array_era_; }
  // Before the first allocation. False without memory.
  bool keep_tags() { return tags_.is_open() || tags_.open(); }
  bool keep_layouts() { return keep_tags() && layouts_.open(); }
  // Null unless the heap is scanned precisely.
  const Layouts* layouts() const { return layouts_.is_open() ? &layouts_ : nullptr; }
  // The block is scanned whole from now on.
  void forget_layout(const void* base);
  // Whether a block has stopped ignoring interior pointers since the trace began. In a pause.
  bool has_reopened_interiors() const { return has_reopened_interiors_; }
  void forget_reopened_interiors() { has_reopened_interiors_ = false; }

  // Bytes handed to threads since the last collection, less those freed explicitly. No lock.
  ptrdiff_t growth() const { return growth_.load(std::memory_order_relaxed); }
  size_t grown_bytes() const { return std::max<ptrdiff_t>(growth(), 0); }
  size_t quarantined_bytes() const { return quarantined_bytes_.load(std::memory_order_relaxed); }

  // For thread caches, inside the gate. Each sweeps and then grows the heap as needed, and returns
  // none if that fails. exchange_spans() first takes back the `exhausted` ones, and returns from
  // one to `wanted` others. Span::next links them.
  PageIndex exchange_spans(PageIndex exhausted, SizeClass size_class, Attrs attrs, size_t wanted);
  void return_spans(PageIndex first);
  PageRange take_large_span(size_t pages, size_t alignment, Attrs attrs, Density density);

  // These ignore any address but the base of an allocated block.
  // free() returns the spare bytes that the heap then has.
  size_t free(const void* base, Reuse reuse, Doomed doomed);
  // Returns the attributes before the change.
  Attrs change_attrs(const void* base, Attrs set, Attrs clear, Doomed doomed = Doomed::kSeen);
  // Grows a large block in place, by between `least` and `most` bytes. Returns the new pages.
  PageRange extend(const void* base, size_t least, size_t most);
  // Frees the pages of a large block past this size, which must be a large one too.
  void shrink(const void* base, size_t size);
  // For a large block that is likely to be extended.
  void leave_headroom(const Block& block);

  // Makes sure that the heap has this many bytes of free pages in a row.
  bool reserve(size_t bytes);
  void forget_reserve();
  // Returns whether the sweep is finished.
  bool sweep_until(Duration deadline);
  void finish_sweep() { sweep_until(kNever); }

  struct Totals {
    size_t freed_bytes;  // Explicitly, ever.
    size_t touched_bytes;
    size_t peak_touched_bytes;
    size_t held_bytes;  // Touched, or asked for with reserve().
  };
  // Needs the lock.
  Totals totals();

  // In the child of a fork that may have caught a thread of the collector's at work. Such a thread
  // only reads, sweeps and discards.
  void recover_from_fork();

  // Around each slice of a concurrent mark.
  void begin_reading();
  void end_reading();

  // For the collector, which holds the lock.
  constexpr Lock& lock() { return lock_; }
  SpanSupply& supply() { return supply_; }
  void release_headroom() { headroom_.release_all(supply_.pages()); }
  void release_quarantine();
  void start_sweep(Colour live, Sweep which);
  // The size of the blocks that have the latest colour, as they are marked, grow and are freed.
  size_t marked_bytes() const { return std::max<ptrdiff_t>(marked_bytes_, 0); }
  void add_marked_bytes(size_t bytes) { marked_bytes_ += static_cast<ptrdiff_t>(bytes); }
  void forget_marked_bytes(Colour next);
  // Those of them that are not doomed.
  size_t surviving_bytes() const { return less(marked_bytes(), doomed_bytes_); }
  void add_doomed_bytes(size_t bytes) {
    add_marked_bytes(bytes);
    doomed_bytes_ += bytes;
  }

  constexpr Backing& backing() { return backing_; }

 private:
  template <typename Attempt>
  auto obtain(Pool pool, size_t pages, Attempt attempt);
  PageIndex own_span(SizeClass size_class, Attrs attrs);
  // Returns the next of its owner's spans.
  PageIndex disown(PageIndex span);
  void count_as_freed(const void* base, size_t bytes);
  void drop_layout(const Block& block);
  void note_change_of(const Block& block);
  void add_growth(ptrdiff_t bytes);

  SpanSupply supply_;
  Tags tags_;
  Layouts layouts_{tags_};
  std::atomic<bool> has_reopened_interiors_{false};
  ArrayEra array_era_;
  alignas(kCacheLineSize) Lock lock_{Rank::kHeap};
  std::atomic<ptrdiff_t> growth_{0};
  std::atomic<size_t> quarantined_bytes_{0};
  size_t freed_bytes_ = 0;
  ptrdiff_t marked_bytes_ = 0;
  size_t doomed_bytes_ = 0;
  Colour marked_ = Colour::kEven;
  size_t reserved_pages_ = 0;
  Headroom headroom_;
  MappedVector<const std::byte*> quarantine_;

  Backing backing_{supply_, lock_};
};

}  // namespace dgcx::gcx
