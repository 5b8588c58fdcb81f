// One thread's private supply of blocks.
//
// For each size class and set of attributes, the thread owns a span and bumps through a run of
// adjacent free slots in it. A refill zeroes the whole run and writes its state bytes, so handing
// out a block is one comparison and one store.
//
// Rule "runs". The fast path may be stopped at any instruction, and only the owner changes a run.
// A collection therefore keeps the unused rest of every run, without scanning or finalizing it.
#pragma once

#include <array>
#include <atomic>

#include "base/function_ref.h"
#include "gcx/heap/heap.h"

namespace dgcx::gcx {

// Lives in zeroed mapped memory, of which a thread touches only the rows that it uses.
class ThreadCache {
 public:
  // Blocks from this cache arrive zeroed, unless they are pointer-free and need no finalizer.
  static constexpr bool zeroes(Attrs attrs) { return is_worth_scanning(attrs); }

  // The fast path. Null when the run is used up.
  [[gnu::always_inline]] std::byte* bump(SizeClass size_class, Attrs attrs) {
    Run& run = runs_[attrs][size_class];
    uintptr_t block = run.cursor.load(std::memory_order_relaxed);
    const uintptr_t next = block + kClassSizes[size_class];
    if (next > run.limit) [[unlikely]]
      return nullptr;
    // Once the cursor has moved, only this value keeps the block alive. Hide where it came from,
    // or the compiler could drop it and recompute it from `next` later.
    asm volatile("" : "+r"(block) : : "memory");
    run.cursor.store(next, std::memory_order_relaxed);
    if (block == 0) __builtin_unreachable();
    return pointer_to(block);
  }

  // The owner, inside the gate. Null or none if the heap cannot grow.
  std::byte* refill_and_bump(Heap& heap, SizeClass size_class, Attrs attrs);
  // The caller zeroes the first `dirty_bytes` of the block if it needs to, outside the gate.
  Block allocate_large(Heap& heap, size_t size, Attrs attrs, size_t& dirty_bytes);
  void return_spans(Heap& heap);
  // Also returns allocated_bytes(), which starts again from zero.
  size_t retire(Heap& heap);

  // Makes every allocation take the slow path, where it can be counted.
  void set_single_blocks(bool single) { single_blocks_ = single; }

  void note_extension(size_t bytes) { add_claimed(bytes); }
  // Exact for the owner and while the gate is closed.
  size_t allocated_bytes() const;

  // Gate closed, heap lock held.
  void colour_reserved(const SpanTable& spans, Colour colour) const;
  void sweep_owned_spans(SpanSupply& supply) const;
  void for_each_owned_span(const SpanTable& spans,
                           FunctionRef<void(PageIndex, SizeClass)> visit) const;
  // The blocks that the thread may have been given last.
  void for_each_latest_block(FunctionRef<void(const std::byte*)> visit) const;

 private:
  struct Run {
    std::atomic<uintptr_t> cursor;
    uintptr_t limit;  // 0 when the run owns no span.
  };

  static PageIndex span_of(const SpanTable& spans, const Run& run) {
    return spans.map().span_of(pointer_to(run.limit - 1));
  }

  template <typename Visit>
  void for_each_run(Visit visit) const;
  bool start_run(const SpanTable& spans, PageIndex span, size_t from, Attrs attrs);
  void add_claimed(size_t bytes) { claimed_bytes_ += bytes; }

  static_assert(kClassCount <= 64 && kAllAttrs < 64);
  uint64_t used_attrs_;
  std::array<uint64_t, kAllAttrs + 1> used_classes_;
  size_t claimed_bytes_;
  bool single_blocks_;
  const std::byte* latest_large_;
  std::array<std::array<Run, kClassCount>, kAllAttrs + 1> runs_;
};

}  // namespace dgcx::gcx
