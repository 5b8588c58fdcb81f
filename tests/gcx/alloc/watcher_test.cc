#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

class Watching : public CollectorTest, protected Listener {
 protected:
  void SetUp() override {
    CollectorTest::SetUp();
    setup.listener = this;
  }

  void after_sample(const SampledAllocation& allocation) override {
    sampled_bytes += allocation.size;
  }
  Tag tag_for(const void* type, Attrs /*attrs*/) override {
    ++questions;
    return *static_cast<const Tag*>(type);
  }

  static std::byte* take(const void* type) {
    Window* window = t_cache.window_at(kWindowOf.place_of(48, 0));
    const auto find_tag = [&] { return t_cache.tag_memo().find(type, 0); };
    return window == nullptr ? nullptr : window->take(0, type, find_tag).base;
  }

  // As a front end does. Returns how many took the slow path.
  size_t allocate_many(size_t count) {
    size_t slow = 0;
    for (size_t i = 0; i < count; ++i) {
      if (take(nullptr) != nullptr) continue;
      allocator.allocate({.size = 48, .asked_size = 40});
      ++slow;
    }
    return slow;
  }

  size_t questions = 0;
  size_t sampled_bytes = 0;
};

TEST_F(Watching, StartsAndEndsInARunningThreadAtItsNextRefill) {
  EXPECT_LT(allocate_many(10'000), 200U);
  EXPECT_EQ(sampled_bytes, 0U);
  watcher.set({.sample_interval = 1});
  allocate_many(10'000);
  EXPECT_GT(sampled_bytes / 40, 10'000U - 64);
  watcher.set({});
  allocate_many(64);
  sampled_bytes = 0;
  EXPECT_LT(allocate_many(10'000), 200U);
  EXPECT_EQ(sampled_bytes, 0U);
}

TEST_F(Watching, TheFastPathTagsBlocksAndAsksAgainAfterACollection) {
  ASSERT_TRUE(heap.keep_tags());
  alignas(16) std::array<std::array<Tag, 8>, 2> types{{{5}, {6}}};
  for (int round = 0; round < 2; ++round) {
    for (size_t i = 0; i < 5000; ++i) {
      const Tag* type = types[i % 3 / 2].data();
      const std::byte* block = i == 0 ? nullptr : take(type);
      if (block == nullptr) block = allocator.allocate({.size = 48, .type = type}).base;
      ASSERT_EQ(heap.tags().get(heap.spans().map(), block), *type);
    }
    collect();
    types[0][0] = 7;
  }
  EXPECT_EQ(questions, 4U);
}

TEST_F(Watching, TaggingAheadSparesTheLiveBlocksInAWindow) {
  ASSERT_TRUE(heap.keep_tags());
  alignas(16) const std::array<std::array<Tag, 8>, 2> types{{{5}, {6}}};
  std::vector<const void*> kept;
  for (size_t i = 0; i < 5000; ++i) {
    std::byte* block = allocator.allocate({.size = 48, .type = types[0].data()}).base;
    if (i % 7 == 0) kept.push_back(rooted(reinterpret_cast<void**>(block)));
  }
  collect();
  for (size_t i = 0; i < 5000; ++i) allocator.allocate({.size = 48, .type = types[1].data()});
  for (const void* block : kept) ASSERT_EQ(heap.tags().get(heap.spans().map(), block), 5);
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
