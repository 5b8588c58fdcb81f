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

// A page's kind is its class and, unless that is the large one, its place in its span. So one byte
// leads to all that it takes to find a small slot, in tables that an instruction can index itself.
struct PageKinds {
  static constexpr size_t kMost = 256;

  std::array<uint64_t, kMost> bytes_before{};  // In its span.
  std::array<uint64_t, kMost> reciprocal{};
  std::array<uint32_t, kMost> block_words{};
  std::array<SizeClass, kMost> size_class{};
  std::array<uint8_t, kLayouts.size()> first_of_class{};
};

inline constexpr PageKinds kPageKinds = [] {
  PageKinds kinds;
  size_t kind = 0;
  for (size_t c = 0; c < kLayouts.size(); ++c) {
    kinds.first_of_class[c] = kind;
    for (size_t page = 0; page == 0 || page < kLayouts[c].pages; ++page, ++kind) {
      kinds.bytes_before[kind] = page * kPageSize;
      kinds.reciprocal[kind] = kLayouts[c].reciprocal;
      kinds.block_words[kind] = kLayouts[c].block_size / kWordSize;
      kinds.size_class[kind] = c;
    }
  }
  return kinds;
}();

// All zero for a page in no span, which leads to a state that is always vacant.
class PageEntry {
 public:
  static constexpr size_t kMaxSpanPages = size_t{1} << 24;

  constexpr PageEntry() = default;
  constexpr PageEntry(SizeClass size_class, size_t pages_into_span, size_t state_offset)
      : bits_((kPageKinds.first_of_class[size_class] +
               (size_class == kLargeClass ? 0 : pages_into_span)) |
              pages_into_span << 8 | state_offset / kStateUnit << 32) {}

  constexpr bool operator==(const PageEntry&) const = default;

  constexpr size_t kind() const { return static_cast<uint8_t>(bits_); }
  constexpr SizeClass size_class() const { return kPageKinds.size_class[kind()]; }
  constexpr size_t pages_into_span() const { return static_cast<uint32_t>(bits_) >> 8; }
  constexpr size_t state_offset() const { return (bits_ >> 32) * kStateUnit; }

 private:
  static constexpr size_t kStateUnit = 8;  // The most that an address can be scaled by.
  static_assert(kMinStateBytes % kStateUnit == 0 && kMaxStates <= kStateUnit << 32);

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
        entries_from_zero_(address_of(entries_) - base_ / kPageSize * sizeof(PageEntry)),
        states_(space.start_of<uint8_t>(Area::kStates)) {}

  // The heap may be growing meanwhile.
  PageMap(const PageMap& other)
      : base_(other.base_),
        extent_(other.extent()),
        entries_(other.entries_),
        entries_from_zero_(other.entries_from_zero_),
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

  // The rest take an address that is covered.

  [[gnu::always_inline]] PageEntry entry_at(uintptr_t address) const {
    return pointer_to<std::atomic<PageEntry>>(entries_from_zero_ +
                                              address / kPageSize * sizeof(PageEntry))
        ->load(std::memory_order_relaxed);
  }

  PageIndex span_of(const void* address) const {
    const size_t page = (address_of(address) - base_) / kPageSize;
    return page - entry(page).pages_into_span();
  }

  // A large block's size is not in the map, and reads as 0.
  [[gnu::always_inline]] Slot slot_at(uintptr_t address) const {
    return slot_at(address, entry_at(address));
  }

  [[gnu::always_inline]] Slot slot_at(uintptr_t address, PageEntry page) const {
    return slot_at(address, page, into_span(address, page));
  }

  // The same in fewer steps, but a large block's base is wrong.
  [[gnu::always_inline]] Slot small_slot_at(uintptr_t address) const {
    return small_slot_at(address, entry_at(address));
  }

  // The slot's place in its span.
  [[gnu::always_inline]] static size_t index_at(uintptr_t address, PageEntry page) {
    return index_of(into_span(address, page), page);
  }

 private:
  static size_t into_span(uintptr_t address, PageEntry page) {
    return page.pages_into_span() * kPageSize + address % kPageSize;
  }

  [[gnu::always_inline]] Slot small_slot_at(uintptr_t address, PageEntry page) const {
    return slot_at(address, page, kPageKinds.bytes_before[page.kind()] + address % kPageSize);
  }

  static size_t index_of(size_t offset, PageEntry page) {
    return offset * kPageKinds.reciprocal[page.kind()] >> 32;
  }

  [[gnu::always_inline]] Slot slot_at(uintptr_t address, PageEntry page, size_t offset) const {
    const size_t words = kPageKinds.block_words[page.kind()];
    const size_t index = index_of(offset, page);
    return {pointer_to(address - offset + index * words * kWordSize), words * kWordSize,
            states_at(page.state_offset() + index)};
  }

  uintptr_t base_ = 0;
  size_t extent_ = 0;
  std::atomic<PageEntry>* entries_ = nullptr;
  uintptr_t entries_from_zero_ = 0;  // Where they would start if the heap began at address 0.
  uint8_t* states_ = nullptr;
};

}  // namespace dgcx::gcx
