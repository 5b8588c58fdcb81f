#include "gcx/heap/page_map.h"

#include <gtest/gtest.h>

namespace dgcx::gcx {
namespace {

TEST(PageMap, BothWaysLeadFromEveryByteOfASpanToItsSlot) {
  AddressSpace space;
  ASSERT_TRUE(space.open(kChunkSize));
  ASSERT_EQ(space.map_chunks({0, 1}), Committed::kYes);
  PageMap map(space);
  constexpr PageIndex kSpan = 3;
  constexpr size_t kStates = kMaxStates - kMaxStateBytes;
  for (size_t c = 1; c < kClassCount; ++c) {
    const SpanLayout& layout = kLayouts[c];
    for (size_t page = 0; page < layout.pages; ++page)
      map.set_entry(kSpan + page, PageEntry(c, page, kStates));
    for (size_t offset = 0; offset < layout.pages * kPageSize; ++offset) {
      const uintptr_t address = address_of(map.start_of(kSpan)) + offset;
      ASSERT_EQ(map.entry_at(address).size_class(), c);
      const size_t index = offset / layout.block_size;
      for (const Slot& slot : {map.slot_at(address), map.small_slot_at(address)}) {
        ASSERT_TRUE(slot.base == map.start_of(kSpan) + index * layout.block_size &&
                    slot.size == layout.block_size && slot.state == map.states_at(kStates + index))
            << "class " << c << ", offset " << offset;
      }
    }
  }
}

TEST(PageMap, TheLastPageOfTheLargestBlockStillSaysWhereThatBegins) {
  constexpr PageEntry kLast(kLargeClass, PageEntry::kMaxSpanPages - 1, kMinStateBytes);
  EXPECT_EQ(kLast.size_class(), kLargeClass);
  EXPECT_EQ(kLast.pages_into_span(), PageEntry::kMaxSpanPages - 1);
  EXPECT_EQ(kLast.state_offset(), kMinStateBytes);
  EXPECT_EQ(PageMap::index_at(UINTPTR_MAX, kLast), 0U);
}

}  // namespace
}  // namespace dgcx::gcx
