// One thread's private supply of blocks.
//
// For each size class and set of attributes, the thread owns a few spans and has a window in one of
// them. A refill zeroes its slots and writes their states, so handing out a block only clears the
// lowest bit, however scattered the free slots are.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "base/function_ref.h"
#include "gcx/heap/heap.h"
#include "gcx/heap/window.h"
#include "gcx/policy/sampler.h"

namespace dgcx::gcx {

// Lives in zeroed mapped memory, of which a thread touches only the rows that it uses.
class ThreadCache {
 public:
  // Blocks from this cache arrive zeroed, unless they are pointer-free and need no finalizer.
  static constexpr bool zeroes(Attrs attrs) { return scan_for(attrs) != Scan::kNothing; }

  // Null when the window is used up. The block gets no tag.
  [[gnu::always_inline]] std::byte* take(SizeClass size_class, Attrs attrs) {
    return window_for(size_class, attrs).take();
  }

  // What the fast path reads.
  struct Front {
    std::array<Window, kWindowCount> windows;
    ArrayMemo arrays;
    TagMemo tags;  // Only a thread that tags its blocks touches it.
  };
  Front& front() { return front_; }

  // Before the first refill, if ever.
  void tag_blocks(const Tags& tags) { tags_ = &tags; }
  const TagMemo& memo() const { return front_.tags; }
  // The owner, which has just taken such a block. The next ones are likely to be of its type too.
  void expect_type(const Block& block, const void* type, Tag tag);
  // Gate closed. Another type may come to be at the address of one that has died or been unloaded.
  void forget_types();

  // The owner, inside the gate. The first stays within the window's span, and touches nothing that
  // threads share. The others are null or none if the heap cannot grow.
  std::byte* refill_nearby_and_take(const SpanTable& spans, SizeClass size_class, Attrs attrs);
  std::byte* refill_and_take(Heap& heap, SizeClass size_class, Attrs attrs);
  // The caller zeroes the first `dirty_bytes` of the block if it needs to, outside the gate.
  Block allocate_large(Heap& heap, size_t size, size_t alignment, Attrs attrs, Density density,
                       size_t& dirty_bytes);
  // For a block that the owner has taken from another cache.
  void note_borrowed(const std::byte* block, size_t size);
  void return_spans(Heap& heap);
  // Also returns allocated_bytes(), which starts again from zero.
  size_t retire(Heap& heap);

  // While it is on, a block that it picks is always one that the fast path has failed for.
  Sampler& sampler() { return sampler_; }
  // Whether it has picked the block that has just been taken. True only once for each.
  bool take_pick() { return std::exchange(has_picked_, false); }

  void note_extension(size_t bytes) { add_claimed(bytes); }
  // Exact for the owner and while the gate is closed.
  size_t allocated_bytes() const;
  // The same and what is reserved, which is quicker to tell.
  size_t claimed_bytes() const { return claimed_bytes_; }

  // Gate closed, heap lock held.
  void colour_reserved(const SpanTable& spans, Colour colour) const;
  size_t reserved_bytes(const SpanTable& spans, Colour colour) const;
  // Keeps the span of each window, and leaves the others to the lazy sweep.
  void sweep_owned_spans(SpanSupply& supply);
  void for_each_owned_span(const SpanTable& spans,
                           FunctionRef<void(PageIndex, SizeClass)> visit) const;
  // The blocks that the thread may have been given last.
  void for_each_latest_block(FunctionRef<void(const void*)> visit) const;

 private:
  static constexpr size_t index_of(SizeClass size_class, Attrs attrs) {
    return window_place(size_class, attrs) / sizeof(Window);
  }
  Window& window_for(SizeClass size_class, Attrs attrs) {
    return front_.windows[index_of(size_class, attrs)];
  }

  static PageIndex span_of(const SpanTable& spans, const Window& window) {
    return spans.map().span_of(pointer_to(window.base));
  }

  // Calls visit(Window&, SizeClass, Attrs) for each window that owns a span.
  template <typename Self, typename Visit>
  static void for_each_window(Self& self, Visit visit);
  bool start_window(const SpanTable& spans, PageIndex span, size_t from, Attrs attrs);
  [[gnu::cold]] uint64_t cut_before_pick(Window& window, uint64_t slots, size_t block_size);
  static void fill_reserved_states(const SpanTable& spans, const Window& window, State state);
  void add_claimed(size_t bytes) { claimed_bytes_ += bytes; }

  static_assert(kClassCount <= 64 && kAllAttrs < 64);
  const Tags* tags_;
  uint64_t used_attrs_;
  std::array<uint64_t, kAllAttrs + 1> used_classes_;
  size_t claimed_bytes_;
  Sampler sampler_;
  bool has_picked_;
  const std::byte* latest_large_;
  std::array<const std::byte*, 16> latest_borrowed_;
  size_t borrowings_;
  Front front_;
  std::array<Tag, 64> lost_tags_;  // For a window whose own there was no memory for.
};

}  // namespace dgcx::gcx
