#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

class Watching : public CollectorTest, protected Listener {
 protected:
  void SetUp() override {
    CollectorTest::SetUp();
    setup.listener = this;
  }

  void after_allocation(const WatchedAllocation& allocation) override {
    ++heard;
    sampled_bytes += allocation.is_sampled ? allocation.size : 0;
  }

  // As a front end does. Returns how many took the slow path.
  size_t allocate_many(size_t count) {
    size_t slow = 0;
    for (size_t i = 0; i < count; ++i) {
      if (t_cache != nullptr && t_cache->take(kClassOf[48], 0) != nullptr) continue;
      allocator.allocate({.size = 48, .asked_size = 40});
      ++slow;
    }
    return slow;
  }

  size_t heard = 0;
  size_t sampled_bytes = 0;
};

TEST_F(Watching, StartsAndEndsInARunningThreadAtItsNextRefill) {
  EXPECT_LT(allocate_many(10'000), 200U);
  EXPECT_EQ(heard, 0U);
  watcher.set({.each = true});
  allocate_many(10'000);
  EXPECT_GT(heard, 10'000U - 64);
  watcher.set({});
  heard = 0;
  EXPECT_LT(allocate_many(10'000), 200U);
  EXPECT_EQ(heard + sampled_bytes, 0U);
}

TEST_F(Watching, SamplesLeaveMostAllocationsOnTheFastPath) {
  constexpr size_t kCount = 1'000'000;
  constexpr size_t kInterval = 10'000;
  watcher.set({.sample_interval = kInterval});
  EXPECT_LT(allocate_many(kCount), kCount / 30);
  // 4000 are expected, give or take 63.
  EXPECT_NEAR(sampled_bytes / 40.0, kCount * 40.0 / kInterval, 400);
}

TEST_F(Watching, GrowthInPlaceIsSampledToo) {
  void* block = words(kMiB);
  watcher.set({.sample_interval = 1});
  ASSERT_EQ(extend(block, kMiB, kMiB), 2 * kMiB);
  EXPECT_EQ(sampled_bytes, kMiB);
}

}  // namespace
}  // namespace dgcx::gcx
