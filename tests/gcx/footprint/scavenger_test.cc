#include <atomic>
#include <cstring>
#include <thread>

#include "tests/gcx/collector_fixture.h"
#include "tests/integration/probe/probe.h"

namespace dgcx::gcx {
namespace {

// The tests take the thread's place, one period at a time.
class Scavenging : public CollectorTest {
 protected:
  static constexpr size_t kBlock = 64 * kKiB;

  void SetUp() override {
    CollectorTest::SetUp();
    footprint.minimize();
  }

  // Keeps one block in every `step`.
  void spike(size_t bytes, size_t step = SIZE_MAX) {
    for (size_t i = 1; i <= bytes / kBlock; ++i) {
      void* block = std::memset(words(kBlock, kNoScan), 0x5a, kBlock);
      if (i % step == 0) rooted(block);
    }
    collect_for(Cause::kOutOfMemory);  // Leaves the sweep to be done.
  }
};

TEST_F(Scavenging, PagesGoBackAfterOneIdlePeriodThoughTheirNeighboursLive) {
  spike(64 * kMiB, 8);
  EXPECT_TRUE(scavenger.scavenge());
  EXPECT_GE(usage().free, 56 * kMiB);
  EXPECT_FALSE(scavenger.scavenge());
  EXPECT_LT(usage().free, kMiB);
  for (const void* kept : stack) {
    const Block block = find(kept);
    ASSERT_EQ(std::count(block.base, block.end(), std::byte{0x5a}), ptrdiff_t{kBlock});
  }
}

TEST_F(Scavenging, PagesThatAreUsedInEveryPeriodStay) {
  spike(128 * kMiB);
  scavenger.scavenge();
  for (int period = 0; period < 3; ++period) {
    spike(32 * kMiB);
    EXPECT_TRUE(scavenger.scavenge());
    EXPECT_GE(usage().free, 32 * kMiB);
    EXPECT_LT(usage().free, 40 * kMiB);
  }
}

TEST_F(Scavenging, PagesThatTheProgramIsHeadingForStay) {
  spike(64 * kMiB);
  ASSERT_NE(footprint.reserve(64 * kMiB), 0U);  // No collection is due before then.
  heap.forget_reserve();
  scavenger.scavenge();
  words(4 * kMiB, kNoScan);
  scavenger.scavenge();
  EXPECT_GE(usage().free, 58 * kMiB);
  scavenger.scavenge();
  EXPECT_LT(usage().free, kMiB);
  footprint.minimize();
}

TEST_F(Scavenging, HolesAreSafeFromHugePagesUntilTheHeapGrowsBack) {
  if (const char* reason = probe::why_no_huge_pages()) GTEST_SKIP() << reason;
  spike(64 * kMiB, 8);
  const auto huge_blocks = [&] {
    return std::ranges::count_if(stack, [](auto* kept) { return probe::has_vm_flag(kept, " hg"); });
  };
  EXPECT_GT(huge_blocks(), 64);
  footprint.minimize();
  collect();
  EXPECT_EQ(huge_blocks(), 0);
  spike(48 * kMiB);
  EXPECT_GT(huge_blocks(), 48);
}

TEST_F(Scavenging, NeverTakesAPageThatIsInUse) {
  std::atomic<bool> done{false};
  std::thread rival([&] {
    while (!done) scavenger.scavenge();
  });
  stack.resize(64);
  for (size_t i = 0; i < 4000 && !HasFailure(); ++i) {
    const Block old = find(stack[i * 7 % 64]);
    EXPECT_EQ(std::count(old.base, old.end(), std::byte{1}), static_cast<ptrdiff_t>(old.size));
    const Block block =
        allocate(1 + i * 997 % 100'000, i % 2 == 0 ? kNoScan : 0, Contents::kZeroed);
    EXPECT_EQ(std::count(block.base, block.end(), std::byte{0}),
              static_cast<ptrdiff_t>(block.size));
    stack[i * 7 % 64] = std::memset(block.base, 1, block.size);
    if (i % 100 == 0) collect_for(Cause::kOutOfMemory);
  }
  done = true;
  rival.join();
}

}  // namespace
}  // namespace dgcx::gcx
