#include "gcx/heap/page_allocator.h"

#include <gtest/gtest.h>

#include <vector>

#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

constexpr size_t kChunks = 8;
constexpr size_t kPages = kChunks * kChunkPages;

class PageAllocatorTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_TRUE(space.open(kChunks * kChunkSize));
    ASSERT_EQ(space.map_chunks({0, kChunks}), Committed::kYes);
    pages.attach(space);
    pages.add_chunks({0, kChunks});
  }

  AddressSpace space;
  PageAllocator pages;
};

// The pool that holds each page, if any.
using Owners = std::vector<std::optional<Pool>>;

size_t first_fit(const Owners& owners, Pool pool, size_t count) {
  std::array<bool, kChunks> taken_by_rival{};
  for (size_t page = 0; page < kPages; ++page)
    taken_by_rival[page / kChunkPages] |= owners[page] && owners[page] != pool;
  for (size_t page = 0, length = 0; page < kPages; ++page) {
    length = owners[page] || taken_by_rival[page / kChunkPages] ? 0 : length + 1;
    if (length == count) return page + 1 - count;
  }
  return kNoPage;
}

TEST_F(PageAllocatorTest, IsFirstFitAndKeepsThePoolsApart) {
  auto random = seeded_random();
  Owners owners(kPages);
  owners[0] = Pool::kScanned;
  std::vector<std::pair<Pool, PageRange>> held;
  for (int step = 0; step < 8000; ++step) {
    if (held.empty() || random() % 100 < (step / 500 % 2 == 0 ? 60U : 35U)) {
      const auto pool = static_cast<Pool>(random() % 2);
      const size_t count = 1 + random() % (random() % 8 == 0 ? 300 : 12);
      const size_t expected = first_fit(owners, pool, count);
      const PageRange range = pages.take(pool, count, SIZE_MAX);
      ASSERT_EQ(range.first, expected);
      if (!range) continue;
      std::fill_n(&owners[range.first], count, pool);
      held.emplace_back(pool, range);
    } else {
      std::swap(held[random() % held.size()], held.back());
      const auto [pool, range] = held.back();
      held.pop_back();
      pages.give_back(pool, range.first, range.count);
      std::fill_n(&owners[range.first], range.count, std::nullopt);
    }
  }
}

TEST(FitIndex, PassesAFragmentedHeapOnlyOnce) {
  constexpr size_t kMany = 5000;
  std::vector<FitIndex::Entry> entries(kMany);
  FitIndex index(entries.data());
  for (size_t chunk = 0; chunk < kMany; ++chunk) index.doubt(chunk);
  const auto chunks_searched_for = [&](size_t length) {
    std::vector<size_t> chunks;
    index.search(kMany, length, [&](size_t chunk) {
      chunks.push_back(chunk);
      return std::min<size_t>(chunk == kMany - 1 ? 100 : 5, length);
    });
    return chunks;
  };
  EXPECT_EQ(chunks_searched_for(70).size(), kMany);
  EXPECT_EQ(chunks_searched_for(6), std::vector{kMany - 1});
  index.doubt(300);
  EXPECT_EQ(chunks_searched_for(80), (std::vector<size_t>{300, kMany - 1}));
  EXPECT_EQ(chunks_searched_for(5), std::vector<size_t>{0});
}

TEST_F(PageAllocatorTest, KnowsWhichPagesMayHoldOldData) {
  const PageRange fresh = pages.take(Pool::kScanned, 10, SIZE_MAX);
  EXPECT_EQ(fresh.dirty, 0U);
  pages.give_back(Pool::kScanned, fresh.first, 10);
  const PageRange mixed = pages.take(Pool::kScanned, 25, SIZE_MAX);
  EXPECT_EQ(mixed.dirty, 10U);
  pages.give_back(Pool::kScanned, mixed.first, 25);

  pages.mark_idle();
  const PageRange touched = pages.take_idle(Pool::kScanned, 0, 8);  // As with 64 KiB system pages.
  EXPECT_EQ(touched.first, 8U);
  EXPECT_EQ(touched.end(), 24U);
  pages.note_discarded(touched);
  EXPECT_EQ(pages.touched_pages(), 9U);
}

TEST_F(PageAllocatorTest, StaysBelowTheLimit) {
  EXPECT_FALSE(pages.take(Pool::kPointerFree, 1, kChunkPages));
  EXPECT_EQ(pages.take(Pool::kPointerFree, 1, kChunkPages + 1).first, kChunkPages);
}

}  // namespace
}  // namespace dgcx::gcx
