// Rule "exact answers", and what realloc() leaves behind.

#include <cstring>
#include <set>
#include <thread>

#include "tests/gcx/collector_fixture.h"
#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

using Answers = CollectorTest;

TEST_F(Answers, ADeadBlockIsGoneBeforeItIsSwept) {
  std::vector<const void*> dead;
  for (int i = 0; i < 30'000; ++i) {
    void* block = words(i % 1000 < 2 ? 100'000 : 48);
    i % 3 == 0 ? void(rooted(block)) : dead.push_back(block);
  }
  for (int round = 0; round < 2; ++round) {  // The second time they have been marked once.
    collect_for(Cause::kOutOfMemory);
    ASSERT_FALSE(heap.supply().is_swept());
    EXPECT_TRUE(std::ranges::all_of(stack, exists));
    for (const void* block : dead) {
      ASSERT_FALSE(find(block));
      ASSERT_EQ(extend(block, 1, 1), 0U);
      ASSERT_EQ(blocks.change_attrs(block, kFinalize, 0), 0U);
    }
    dead.assign(stack.begin() + 5000, stack.end());
    stack.resize(5000);
  }
}

TEST_F(Answers, ASlotIsNoBlockUntilItIsHandedOut) {
  for (const size_t size : {16, 48, 4096}) {
    for (int i = 0; i < 1000; ++i) {
      const std::byte* next = rooted(allocate(size, kNoScan).base) + size;
      ASSERT_TRUE(exists(stack.back()));
      if (std::ranges::count(stack, next) != 0) continue;  // It starts another span.
      ASSERT_FALSE(find(next));
      std::thread([&] { EXPECT_FALSE(find(next)); }).join();
      if (i % 100 != 0) continue;
      rooted(next);
      collect();
      stack.pop_back();
      ASSERT_FALSE(find(next));
    }
  }
}

TEST_F(Answers, ASecondFreeCannotTakeASlotThatHasBeenReservedSince) {
  std::vector<void*> freed(2000);
  for (void*& block : freed) block = words(64);
  for (void* block : freed) free(block, Reuse::kAtOnce);
  std::set<void*> held;
  for (int i = 0; i < 4000; ++i) {
    ASSERT_TRUE(held.insert(words(64)).second);
    if (i % 37 != 0) continue;
    for (void* block : freed) {
      if (!held.contains(block)) free(block, Reuse::kAtOnce);
    }
  }
  EXPECT_TRUE(std::ranges::all_of(held, exists));
}

TEST_F(Answers, ALiveBlockIsAlwaysFoundWhileItsSpanChanges) {
  std::vector<void*> live;
  for (int i = 0; i < 200; ++i) {
    void* block = words(32, kNoScan);
    i % 2 == 0 ? live.push_back(rooted(block)) : free(block, Reuse::kAtOnce);
  }
  const std::jthread reader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) ASSERT_TRUE(std::ranges::all_of(live, exists));
  });
  for (int i = 0; i < 300'000; ++i) {
    free(words(32, kNoScan), Reuse::kAtOnce);
    if (i % 1000 == 0) collect_for(Cause::kOutOfMemory);
  }
}

TEST_F(Answers, NothingIsLeftPastABlocksNewEnd) {
  auto random = seeded_random();
  for (const size_t full : {size_t{64}, size_t{20'000}, 4 * kMiB}) {
    const Block block = allocate(full, 0);
    for (size_t size = block.size, round = 0; round < 50; ++round) {
      for (int i = 0; i < 3; ++i) block.base[random() % size] = std::byte{1};
      block.base[size - 1] = std::byte{1};
      size = block.size / 2 + 1 + random() % (block.size / 2);
      ASSERT_TRUE(blocks.resize_in_place(block, size));
      blocks.clear_past(block, size, 0);
      ASSERT_EQ(std::count(block.base + size, block.end(), std::byte{1}), 0);
    }
  }
}

}  // namespace
}  // namespace dgcx::gcx
