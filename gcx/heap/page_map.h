// Answers "which block holds this address?" with no lock: a range check, one load from a table
// of pages, a multiplication, and one load of the block's state.
//
// An entry is a single word, so a reader never sees half of one. A reader that races with the end
// of a span may read another span's state, but never faults, since the tables are never unmapped.
#pragma once

#include <atomic>

#include "gcx/heap/address_space.h"
#include "gcx/heap/size_class.h"
#include "gcx/heap/state.h"

namespace dgcx::gcx {

// The index of a page. A span goes by the index of its first page. Page 0 is never used.
using PageIndex = uint32_t;
inline constexpr PageIndex kNoPage = 0;

// All zero for a page in no span, which leads to a state that is always vacant.
class PageEntry {
 public:
  static constexpr size_t kMaxSpanPages = size_t{1} << 24;
  static constexpr size_t kMaxStateOffset = kMinStateBytes << 32;

  constexpr PageEntry() = default;
  constexpr PageEntry(SizeClass size_class, size_t pages_into_span, size_t state_offset)
      : bits_(size_class | pages_into_span << 8 | state_offset / kMinStateBytes << 32) {}

  constexpr bool operator==(const PageEntry&) const = default;

  constexpr SizeClass size_class() const { return static_cast<SizeClass>(bits_); }
  constexpr size_t pages_into_span() const { return static_cast<uint32_t>(bits_) >> 8; }
  constexpr size_t state_offset() const { return (bits_ >> 32) * kMinStateBytes; }

 private:
  uint64_t bits_ = 0;
};
static_assert(sizeof(PageEntry) == kPageEntryBytes);

// A cheap value: the marker keeps a copy in registers.
class PageMap {
 public:
  constexpr PageMap() = default;
  explicit PageMap(const AddressSpace& space)
      : base_(address_of(space.start_of<std::byte>(Area::kBlocks))),
        entries_(space.start_of<std::atomic<PageEntry>>(Area::kPageEntries)),
        states_(space.start_of<uint8_t>(Area::kStates)) {}

  // The heap may be growing meanwhile.
  PageMap(const PageMap& other)
      : base_(other.base_),
        extent_(other.extent()),
        entries_(other.entries_),
        states_(other.states_) {}
  PageMap& operator=(const PageMap&) = default;

  uintptr_t base() const { return base_; }

  // Acquire: pairs with set_extent(), or a reader could use table memory that is not mapped yet.
  size_t extent() const { return __atomic_load_n(&extent_, __ATOMIC_ACQUIRE); }
  void set_extent(size_t bytes) { __atomic_store_n(&extent_, bytes, __ATOMIC_RELEASE); }

  bool covers(uintptr_t word) const { return word - base_ < extent(); }

  std::byte* start_of(PageIndex page) const { return pointer_to(base_ + page * kPageSize); }
  PageEntry entry(size_t page) const { return entries_[page].load(std::memory_order_relaxed); }
  void set_entry(size_t page, PageEntry entry) {
    entries_[page].store(entry, std::memory_order_relaxed);
  }

  uint8_t* states_at(size_t offset) const { return states_ + offset; }
  uint8_t* states_of(PageIndex span) const { return states_at(entry(span).state_offset()); }

  // The address must be covered.
  PageIndex span_of(const void* address) const {
    const size_t page = (address_of(address) - base_) / kPageSize;
    return page - entry(page).pages_into_span();
  }

  // The slot at this offset into the heap. A large block's size is not in the map, and reads as 0.
  [[gnu::always_inline]] Slot slot_at(size_t offset) const {
    return slot_at(offset, entry(offset / kPageSize));
  }

  [[gnu::always_inline]] Slot slot_at(size_t offset, PageEntry page) const {
    const size_t size = kDivisors[page.size_class()].block_size;
    const size_t index = index_at(offset, page);
    return {pointer_to(base_ + offset - into_span(offset, page) + index * size), size,
            states_at(page.state_offset()) + index};
  }

  // The slot's place in its span.
  [[gnu::always_inline]] static size_t index_at(size_t offset, PageEntry page) {
    return into_span(offset, page) * kDivisors[page.size_class()].reciprocal >> 32;
  }

 private:
  static size_t into_span(size_t offset, PageEntry page) {
    return page.pages_into_span() * kPageSize + offset % kPageSize;
  }

  uintptr_t base_ = 0;
  size_t extent_ = 0;
  std::atomic<PageEntry>* entries_ = nullptr;
  uint8_t* states_ = nullptr;
};

}  // namespace dgcx::gcx
