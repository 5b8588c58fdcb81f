#include "gcx/heap/page_allocator.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kRegions = 8;
constexpr size_t kPages = kRegions * kRegionPages;

class PageAllocatorTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(space.open(kRegions * kRegionSize) && space.commit(kRegions));
    pages.attach(space);
    pages.grow_to(kRegions);
  }

  AddressSpace space;
  PageAllocator pages;
};

// The pool that holds each page, if any.
using Owners = std::vector<std::optional<Pool>>;

size_t first_fit(const Owners& owners, Pool pool, size_t count) {
  std::array<bool, kRegions> taken_by_rival{};
  for (size_t page = 0; page < kPages; ++page)
    taken_by_rival[page / kRegionPages] |= owners[page] && owners[page] != pool;
  for (size_t page = 0, length = 0; page < kPages; ++page) {
    length = owners[page] || taken_by_rival[page / kRegionPages] ? 0 : length + 1;
    if (length == count) return page + 1 - count;
  }
  return kNoPage;
}

TEST_F(PageAllocatorTest, IsFirstFitAndKeepsThePoolsApart) {
  auto random = seeded_random();
  Owners owners(kPages);
  owners[0] = Pool::kScanned;
  std::vector<std::pair<Pool, PageRun>> held;
  for (int step = 0; step < 8000; ++step) {
    if (held.empty() || random() % 100 < (step / 500 % 2 == 0 ? 60U : 35U)) {
      const auto pool = static_cast<Pool>(random() % 2);
      const size_t count = 1 + random() % (random() % 8 == 0 ? 300 : 12);
      const size_t expected = first_fit(owners, pool, count);
      const PageRun run = pages.take(pool, count, SIZE_MAX);
      ASSERT_EQ(run.first, expected);
      if (!run) continue;
      std::fill_n(&owners[run.first], count, pool);
      held.emplace_back(pool, run);
    } else {
      std::swap(held[random() % held.size()], held.back());
      const auto [pool, run] = held.back();
      held.pop_back();
      pages.give_back(pool, run.first, run.count);
      std::fill_n(&owners[run.first], run.count, std::nullopt);
    }
  }
}

TEST_F(PageAllocatorTest, KnowsWhichPagesMayHoldOldData) {
  const PageRun fresh = pages.take(Pool::kScanned, 10, SIZE_MAX);
  EXPECT_EQ(fresh.dirty, 0U);
  pages.give_back(Pool::kScanned, fresh.first, 10);
  const PageRun mixed = pages.take(Pool::kScanned, 25, SIZE_MAX);
  EXPECT_EQ(mixed.dirty, 10U);
  pages.give_back(Pool::kScanned, mixed.first, 25);

  pages.mark_idle();
  const PageRun touched = pages.take_idle(Pool::kScanned, 0, 8);  // As with 64 KiB system pages.
  EXPECT_EQ(touched.first, 8U);
  EXPECT_EQ(touched.end(), 24U);
  pages.note_discarded(touched);
  EXPECT_EQ(pages.touched_pages(), 9U);
}

TEST_F(PageAllocatorTest, StaysBelowTheLimit) {
  EXPECT_FALSE(pages.take(Pool::kPointerFree, 1, kRegionPages));
  EXPECT_EQ(pages.take(Pool::kPointerFree, 1, kRegionPages + 1).first, kRegionPages);
}

}  // namespace
}  // namespace dgcx::gcx
