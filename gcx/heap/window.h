// Up to 64 neighbouring slots that one thread has reserved, and the fast path that hands them out.
//
// Rule "windows". The fast path may be stopped at any instruction, and only the owner changes a
// window. A collection therefore keeps the unused rest of every window, without scanning or
// finalizing it.
#pragma once

#include <array>
#include <atomic>

#include "gcx/heap/page_map.h"
#include "gcx/heap/tag_memo.h"

namespace dgcx::gcx {

struct alignas(kCacheLineSize) Window {
  std::atomic<uint64_t> reserved;  // Bit n stands for the nth slot from `base`.
  // 0, or the largest number if blocks are tagged. Above it, `reserved` has a slot that is ready.
  uint64_t threshold;
  uintptr_t base;
  uint32_t block_size;
  PageIndex first_span;  // Of those it owns, which Span::next links. `base` is in one, if any.
  Tag* tags;             // Null unless blocks are tagged.
  // Every reserved slot has this type's tag already. The window's own address stands for none.
  // Relaxed: only a pause and the owner use it.
  std::atomic<const void*> expected_type;
  uint64_t granted;    // What `reserved` started as.
  uint16_t next_slot;  // Where the next refill starts to look.
  uint8_t recent_spans;
  bool is_cut_short;  // The sampler has picked the slot after its last.

  // Null when it is used up.
  [[gnu::always_inline]] std::byte* take() {
    const uint64_t slots = reserved.load(std::memory_order_relaxed);
    return slots == 0 ? nullptr : take_first_of(slots, 0).base;
  }

  // As that, and tags the block if blocks are tagged. None too if the type is not the expected one,
  // and find_tag(), which answers as TagMemo::find() does, does not know it.
  template <typename FindTag>
  [[gnu::always_inline]] Block take(Attrs attrs, const void* type, FindTag find_tag) {
    const uint64_t slots = reserved.load(std::memory_order_relaxed);
    if (slots <= threshold) [[unlikely]] {
      if (slots == 0) [[unlikely]]
        return {};
      if (expected_type.load(std::memory_order_relaxed) != type) [[unlikely]] {
        const uint64_t tag = find_tag();
        if (!TagMemo::is_tag(tag)) return {};
        __atomic_store_n(tags + std::countr_zero(slots), static_cast<Tag>(tag), __ATOMIC_RELAXED);
      }
    }
    return take_first_of(slots, attrs);
  }

 private:
  static constexpr size_t kPrefetchDistance = 4 * kKiB;

  [[gnu::always_inline]] Block take_first_of(uint64_t slots, Attrs attrs) {
    uint64_t rest = slots & (slots - 1);
    asm("" : "+r"(rest), "+r"(slots));  // In this order, the count can overwrite `slots`.
    const uint32_t size = block_size;
    uintptr_t block = base + static_cast<uint32_t>(__builtin_ctzll(slots) * size);
    // Once the bit is clear, only this value keeps the block alive. Hide where it came from, or the
    // compiler could put off computing it.
    asm volatile("" : "+r"(block) : : "memory");
    reserved.store(rest, std::memory_order_relaxed);
    if (block == 0) __builtin_unreachable();
    // The next refill will probably zero that line, and would otherwise wait for each in turn.
    __builtin_prefetch(pointer_to(block + kPrefetchDistance), 1);
    return {pointer_to(block), size, attrs};
  }
};
static_assert(sizeof(Window) == kCacheLineSize);

// A thread has a row of windows for each set of attributes, with one for each class. Those of
// kNoClass are always empty.
inline constexpr size_t kWindowCount = (kAllAttrs + 1) * kClassCount;

// In bytes from the first.
constexpr uint32_t window_place(SizeClass size_class, Attrs attrs) {
  return attrs * uint32_t{kClassCount * sizeof(Window)} + size_class * uint32_t{sizeof(Window)};
}

// Leads from an everyday size to its window in one instruction.
class WindowTable {
 public:
  static constexpr size_t kMaxSize = 2048;

  // class_of(size) may be kNoClass. That is the class of size 0 in any case.
  template <typename ClassOf>
  explicit constexpr WindowTable(ClassOf class_of) {
    for (size_t size = 1; size <= kMaxSize; ++size) places_[size] = window_place(class_of(size), 0);
  }

  constexpr uint32_t place_of(size_t size, Attrs attrs) const {
    return window_place(kNoClass, attrs) + places_[size];
  }

 private:
  std::array<uint32_t, kMaxSize + 1> places_{};
};

inline constexpr WindowTable kWindowOf([](size_t size) { return kClassOf[size]; });

}  // namespace dgcx::gcx
