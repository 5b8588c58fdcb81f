#include "gcx/heap/size_class.h"

#include <gtest/gtest.h>

#include "gcx/heap/state_loops.h"

namespace dgcx::gcx {
namespace {

TEST(SizeClass, EveryRequestFitsAndKeepsItsAlignment) {
  for (size_t size = 1; size <= kMaxClassSize; ++size) {
    const size_t block = kClassSizes[kClassOf[size]];
    ASSERT_GE(block, size);
    ASSERT_LE(block, size + size / 2 + kGranule);
    ASSERT_GE(std::countr_zero(block), std::countr_zero(size));
  }
  EXPECT_FALSE(ClassTable::covers(0));
  EXPECT_FALSE(ClassTable::covers(kMaxClassSize + 1));
}

TEST(SizeClass, TheReciprocalIsExactThroughoutEverySpan) {
  for (size_t c = 1; c < kClassCount; ++c) {
    const SpanLayout& layout = kLayouts[c];
    EXPECT_LE(layout.state_bytes, kMaxStateBytes);
    for (size_t offset = 0; offset < layout.pages * kPageSize; ++offset) {
      ASSERT_EQ(layout.index_of(offset), offset / layout.block_size);
      ASSERT_LT(layout.index_of(offset), layout.state_bytes);
    }
  }
}

TEST(States, VacantSlotsTellsVacantFromEveryOtherValue) {
  for (int value = 1; value < 256; ++value) {
    alignas(16) std::array<uint8_t, kGroupSlots> states{};
    std::fill(&states[3], &states[21], value);
    states[62] = value;
    ASSERT_EQ(vacant_slots(states.data(), 64), 0xbfff'ffff'ffe0'0007U);
    ASSERT_EQ(vacant_slots(states.data(), 23), 0x60'0007U);
    ASSERT_EQ(vacant_slots(states.data(), 2), 3U);
    ASSERT_EQ(count_vacant(states), 45U);
    ASSERT_EQ(count_vacant(std::span(states).first(23)), 5U);
  }
}

TEST(States, SweepKeepsOnlyLiveAndQuarantined) {
  alignas(16) std::array<uint8_t, 256> states{};
  for (size_t i = 0; i < states.size(); ++i) states[i] = i;
  EXPECT_EQ(sweep_states(states, Colour::kEven), 65U);
  for (size_t i = 0; i < states.size(); ++i) {
    EXPECT_EQ(states[i], State(i).colour() == Colour::kEven || i == State::kQuarantined ? i : 0);
  }
}

}  // namespace
}  // namespace dgcx::gcx
