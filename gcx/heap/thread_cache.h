// One thread's private supply of blocks.
//
// For each size class and set of attributes, the thread owns a few spans and has a window in one of
// them: up to 64 neighbouring slots, with a bit for each that is reserved. A refill zeroes those
// and writes their states, so handing out a block only clears the lowest bit, however scattered the
// free slots are.
//
// Rule "windows". The fast path may be stopped at any instruction, and only the owner changes a
// window. A collection therefore keeps the unused rest of every window, without scanning or
// finalizing it.
#pragma once

#include <array>
#include <atomic>
#include <utility>

#include "base/function_ref.h"
#include "gcx/heap/heap.h"
#include "gcx/heap/tag_memo.h"
#include "gcx/policy/sampler.h"

namespace dgcx::gcx {

// Lives in zeroed mapped memory, of which a thread touches only the rows that it uses.
class ThreadCache {
 public:
  // Blocks from this cache arrive zeroed, unless they are pointer-free and need no finalizer.
  static constexpr bool zeroes(Attrs attrs) { return scan_for(attrs) != Scan::kNothing; }

  // The fast path. Null when the window is used up.
  [[gnu::always_inline]] std::byte* take(SizeClass size_class, Attrs attrs) {
    return take_if(size_class, attrs, [](const Window& /*window*/, size_t /*bit*/) { return true; })
        .base;
  }

  // As that, and tags the block if blocks are tagged. None too if the type's tag is not at hand.
  [[gnu::always_inline]] Block take(SizeClass size_class, Attrs attrs, const void* type) {
    return take_if(size_class, attrs, [&](const Window& window, size_t bit) {
      if (window.tags == nullptr) [[likely]]
        return true;
      if (window.expected_type.load(std::memory_order_relaxed) == type) return true;
      const uint64_t tag = memo_.find(type, attrs);
      if (!TagMemo::is_tag(tag)) return false;
      __atomic_store_n(window.tags + bit, static_cast<Tag>(tag), __ATOMIC_RELAXED);
      return true;
    });
  }

  // Before the first refill, if ever.
  void tag_blocks(const Tags& tags) { tags_ = &tags; }
  const TagMemo& memo() const { return memo_; }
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
  struct alignas(64) Window {
    std::atomic<uint64_t> reserved;  // Bit n stands for the nth slot from `base`.
    uintptr_t base;
    size_t block_size;
    Tag* tags;  // Null unless blocks are tagged.
    // Every reserved slot has this type's tag already. The window's own address stands for none.
    // Relaxed: only a pause and the owner use it.
    std::atomic<const void*> expected_type;
    uint64_t granted;      // What `reserved` started as.
    PageIndex first_span;  // Of those it owns, which Span::next links. `base` is in one, if any.
    uint16_t next_slot;    // Where the next refill starts to look.
    uint8_t recent_spans;
    bool is_cut_short;  // The sampler has picked the slot after its last.
  };

  static constexpr size_t kPrefetchDistance = 2 * kKiB;
  // Cheap to multiply by. With a power of two, every row would compete for the same cache sets.
  static constexpr size_t kRowLength = 48;
  static constexpr size_t place_of(SizeClass size_class, Attrs attrs) {
    return attrs * kRowLength + size_class;
  }

  template <typename Prepare>
  [[gnu::always_inline]] Block take_if(SizeClass size_class, Attrs attrs, Prepare prepare) {
    Window* window = &windows_[place_of(size_class, attrs)];
    asm("" : "+r"(window));  // Or the compiler works the address out again for each field.
    const uint64_t reserved = window->reserved.load(std::memory_order_relaxed);
    if (reserved == 0) [[unlikely]]
      return {};
    const size_t bit = static_cast<uint32_t>(std::countr_zero(reserved));
    if (!prepare(*window, bit)) return {};
    const size_t size = window->block_size;
    uintptr_t block = window->base + bit * size;
    // Once the bit is clear, only this value keeps the block alive. Hide where it came from, or the
    // compiler could put off computing it.
    asm volatile("" : "+r"(block) : : "memory");
    window->reserved.store(reserved & (reserved - 1), std::memory_order_relaxed);
    if (block == 0) __builtin_unreachable();
    // The next refill will probably zero that line, and would otherwise wait for each in turn.
    __builtin_prefetch(pointer_to(block + kPrefetchDistance), 1);
    return {pointer_to(block), size, attrs};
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

  static_assert(kClassCount <= kRowLength && kAllAttrs < 64);
  const Tags* tags_;
  uint64_t used_attrs_;
  std::array<uint64_t, kAllAttrs + 1> used_classes_;
  size_t claimed_bytes_;
  Sampler sampler_;
  bool has_picked_;
  const std::byte* latest_large_;
  std::array<const std::byte*, 16> latest_borrowed_;
  size_t borrowings_;
  std::array<Window, (kAllAttrs + 1) * kRowLength> windows_;
  // Only a thread that tags its blocks touches these.
  std::array<Tag, 64> lost_tags_;  // For a window whose own there was no memory for.
  TagMemo memo_;
};

}  // namespace dgcx::gcx
