#include <cstring>
#include <map>
#include <set>
#include <thread>

#include "tests/gcx/collector_fixture.h"
#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

using Allocation = CollectorTest;

bool is_filled_with(const Block& block, uint8_t value) {
  return std::all_of(block.base, block.end(), [&](std::byte b) { return b == std::byte{value}; });
}

TEST_F(Allocation, EveryAddressOfABlockFindsIt) {
  for (const size_t size : {size_t{1}, size_t{48}, size_t{816}, size_t{5000}, kMaxClassSize,
                            kMaxClassSize + 1, 5 * kMiB}) {
    const Block block = allocate(size, kNoScan | 0x08);
    ASSERT_GE(block.size, size);
    for (const std::byte* address : {block.base, block.base + block.size / 2, block.end() - 1}) {
      const Block found = find(address);
      EXPECT_EQ(std::tie(found.base, found.size, found.attrs),
                std::tie(block.base, block.size, block.attrs));
    }
    EXPECT_NE(find(block.end()).base, block.base);
    EXPECT_NE(find(block.base - 1).base, block.base);
  }
  EXPECT_FALSE(find(nullptr));
  EXPECT_FALSE(find(this));
}

TEST_F(Allocation, RandomUseNeverOverlapsOrLosesData) {
  auto random = seeded_random();
  std::vector<std::pair<Block, uint8_t>> held(500);
  stack.resize(held.size());
  for (int step = 0; step < 40'000; ++step) {
    const size_t index = random() % held.size();
    auto& [block, fill] = held[index];
    ASSERT_TRUE(is_filled_with(block, fill));
    if (block && random() % 3 == 0) free(block.base, static_cast<Reuse>(random() % 2));
    const Attrs attrs = random() & kAllAttrs & ~kFinalize;
    const auto contents = static_cast<Contents>(random() % 2);
    block = allocate(1 + random() % (size_t{8} << random() % 15), attrs, contents);
    if (contents == Contents::kZeroed || (attrs & kNoScan) == 0) {
      ASSERT_TRUE(is_filled_with(block, 0));
    }
    if (const size_t grown = random() % 4 == 0 ? extend(block.base, 1, 50'000) : 0)
      block.size = grown;
    fill = random();
    std::memset(block.base, fill, block.size);
    stack[index] = block.base + (ignores_interior(attrs) ? 0 : random() % block.size);
    if (random() % 1000 == 0)
      collect_for(random() % 2 == 0 ? Cause::kExplicit : Cause::kOutOfMemory);
    if (random() % 5000 == 0) footprint.minimize();
  }
}

TEST_F(Allocation, FreedMemoryIsReusedWithoutACollection) {
  for (const size_t size : {size_t{16}, size_t{3000}, size_t{100'000}}) {
    std::set<const void*> seen;
    for (int i = 0; i < 20'000; ++i) {
      void* block = words(size, kNoScan);
      seen.insert(block);
      free(block, Reuse::kAtOnce);
      ASSERT_FALSE(find(block));
    }
    EXPECT_LE(seen.size() * size, 256 * kKiB);
  }
}

TEST_F(Allocation, ScatteredSlotsAreZeroedAndTheirNeighboursUntouched) {
  constexpr size_t kSize = 48;
  std::set<const void*> holes;
  for (int i = 0; i < 10'000; ++i) {
    void* block = std::memset(words(kSize), 0x5a, kSize);
    if (i % 3 == 0) rooted(block);
    if (i % 3 != 0) holes.insert(block);
  }
  collect();
  for (int i = 0; i < 10'000; ++i) {
    const Block block = allocate(kSize, 0);
    ASSERT_TRUE(is_filled_with(block, 0));
    holes.erase(block.base);
  }
  EXPECT_LT(holes.size(), 700U) << "only the span in use may be passed over";
  for (const void* kept : stack) ASSERT_TRUE(is_filled_with(find(kept), 0x5a));
}

// Growth changes only under the heap lock, so its steps count how often that is taken.
TEST_F(Allocation, ABusyThreadTakesTheHeapLockTwiceForEachMebibyte) {
  const auto lockings_for = [&](size_t bytes) {
    size_t lockings = 0;
    for (size_t i = 0; i < bytes / 64; ++i) {
      const ptrdiff_t before = heap.growth();
      words(64);
      lockings += heap.growth() != before ? 1 : 0;
    }
    return lockings;
  };
  lockings_for(8 * kMiB);
  EXPECT_LE(lockings_for(32 * kMiB), 2U * 32 + 8)
      << "the heap's growth may cut a few batches short";
}

TEST_F(Allocation, FreeIgnoresWhatIsNotABlock) {
  void** block = words(64);
  for (const void* address :
       {static_cast<void*>(nullptr), static_cast<void*>(block + 1), static_cast<void*>(this)}) {
    free(address, Reuse::kAtOnce);
  }
  EXPECT_TRUE(exists(block));
  const size_t used = usage().used;
  free(block, Reuse::kAtOnce);
  free(block, Reuse::kAtOnce);
  EXPECT_EQ(usage().used, used - 64);
}

// Rule "array cache".
TEST_F(Allocation, AQuarantinedBlockWaitsUntilTheHostHasForgottenIt) {
  std::set<const void*> waiting;
  on_forget = [&](LivenessTest is_live) {
    for (const void* block : waiting) EXPECT_FALSE(is_live(block));
    waiting.clear();
  };
  std::set<const void*> seen;
  for (int i = 0; i < 50'000; ++i) {
    void* block = words(1024, kNoScan);
    ASSERT_TRUE(waiting.insert(block).second);
    seen.insert(block);
    free(block, Reuse::kAfterNextPause);
  }
  EXPECT_LT(seen.size(), 10'000U) << "memory must come back even with the collector disabled";
}

TEST_F(Allocation, ALargeBlockGrowsInPlaceUntilItMeetsAnother) {
  const Block block = allocate(64 * kMiB, 0);
  ASSERT_EQ(extend(block.base, 1, 3 * kPageSize), block.size + 3 * kPageSize);
  EXPECT_EQ(find(block.end() + 2 * kPageSize).base, block.base);
  ASSERT_EQ(allocate(64 * kMiB, 0).base, block.end() + 3 * kPageSize);
  EXPECT_EQ(extend(block.base, 1, 1), 0U);
  EXPECT_GE(allocate(65 * kMiB, kNoScan).size, 80 * kMiB) << "its successor gets room to spare";
  EXPECT_EQ(extend(words(64), 1, 1), 0U);
}

TEST_F(Allocation, AnArrayThatGrowsAmongOtherBlocksSeldomMoves) {
  footprint.minimize();
  Block array = allocate(kMiB, 0);
  int moves = 0;
  while (array.size < 16 * kMiB) {
    for (int i = 0; i < 8; ++i) std::memset(words(64 * kKiB), 1, 64 * kKiB);
    if (extend(array.base, 64 * kKiB, 64 * kKiB) == 0) {
      array = allocate(array.size + 64 * kKiB, 0);
      ++moves;
    }
    array = find_at(array.base);
  }
  EXPECT_LE(moves, 3);
  EXPECT_TRUE(is_filled_with(array, 0));
}

TEST_F(Allocation, AnAbsurdRequestFailsAndTheHeapStillWorks) {
  for (const size_t size : {SIZE_MAX, SIZE_MAX / 2, heap.capacity()})
    EXPECT_FALSE(allocate(size, kNoScan));
  EXPECT_EQ(footprint.reserve(SIZE_MAX), 0U);
  EXPECT_TRUE(allocate(100, 0));
}

TEST_F(Allocation, AnEndedThreadHandsBackItsSpans) {
  const size_t before = usage().used;
  std::set<const void*> spans;
  for (int i = 0; i < 100; ++i) {
    std::thread([&] {
      const void* block = words(160);
      EXPECT_EQ(Mutators::own_allocated_bytes(), 160U);
      spans.insert(heap.spans().map().start_of(heap.spans().map().span_of(block)));
    }).join();
  }
  EXPECT_EQ(spans.size(), 1U);
  EXPECT_EQ(usage().used, before + size_t{100} * 160);
}

TEST_F(Allocation, MinimizeGivesPagesBack) {
  std::memset(words(32 * kMiB, kNoScan), 1, 32 * kMiB);
  collect();
  EXPECT_GE(usage().free, 32 * kMiB);
  footprint.minimize();
  EXPECT_LT(usage().free, kMiB);
  EXPECT_TRUE(is_filled_with(allocate(32 * kMiB, kNoScan, Contents::kZeroed), 0));
}

}  // namespace
}  // namespace dgcx::gcx
