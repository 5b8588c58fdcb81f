#include <cmath>
#include <set>

#include "tests/gcx/heap/heap_fixture.h"
#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

using Cache = HeapTest;

TEST_F(Cache, ARefillServesAWholeWindow) {
  const std::byte* last = reinterpret_cast<std::byte*>(words(32));
  for (int i = 1; i < 64; ++i) ASSERT_EQ(cache.take(kClassOf[32], 0), last += 32);
  EXPECT_EQ(cache.take(kClassOf[32], 0), nullptr);
  EXPECT_EQ(cache.allocated_bytes(), 64U * 32);
}

TEST_F(Cache, NotesOnArraysLapseWhenOneMayHaveChanged) {
  const auto ends_era = [&](auto change) {
    const uint64_t before = heap.array_era().now();
    change();
    return heap.array_era().now() != before;
  };
  EXPECT_NE(heap.array_era().now(), cache.front().arrays.entries[0].era);
  for (const Attrs attrs : {kOfMany, Attrs{}}) {
    const void* block = words(100'000, attrs);
    EXPECT_EQ(ends_era([&] { heap.shrink(block, 50'000); }), attrs == kOfMany);
    EXPECT_EQ(ends_era([&] { heap.change_attrs(block, kNoScan, 0); }), attrs == kOfMany);
    EXPECT_EQ(ends_era([&] { heap.free(block, Reuse::kAtOnce, Doomed::kSeen); }), attrs == kOfMany);
  }
}

// Windows are reserved long before they are used up, and in no fair order.
TEST_F(Cache, SamplesEachSizeByItsBytesAndOnlyOnTheSlowPath) {
  constexpr size_t kInterval = 4 * kKiB;
  constexpr std::array<size_t, 3> kSizes{16, 256, 2048};
  auto random = seeded_random();
  cache.sampler() = Sampler(Random(random() | 1));
  cache.sampler().set_interval(kInterval);
  std::array<double, 3> counts{};
  std::array<double, 3> picks{};
  std::set<const void*> blocks;
  for (int i = 0; i < 400'000; ++i) {
    const size_t kind = i % 100 == 0 ? 2 : i % 7 == 0 ? 1 : 0;
    const void* block = cache.take(kClassOf[kSizes[kind]], kNoScan);
    ASSERT_FALSE(cache.take_pick());
    if (block == nullptr) block = words(kSizes[kind], kNoScan);
    ASSERT_TRUE(i > 20'000 || blocks.insert(block).second);
    ++counts[kind];
    picks[kind] += cache.take_pick() ? 1 : 0;
  }
  for (size_t kind = 0; kind < kSizes.size(); ++kind) {
    const double expected = counts[kind] * -std::expm1(-1.0 * kSizes[kind] / kInterval);
    EXPECT_NEAR(picks[kind], expected, 6 * std::sqrt(expected)) << kSizes[kind];
  }
}

}  // namespace
}  // namespace dgcx::gcx
