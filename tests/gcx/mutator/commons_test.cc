#include "gcx/mutator/commons.h"

#include <barrier>
#include <cstring>
#include <set>
#include <thread>

#include "tests/gcx/collector_fixture.h"

namespace dgcx::gcx {
namespace {

TEST(Commons, EachSeatCostsMoreThanTheLast) {
  Commons commons;
  size_t free_seats = 0;
  while (commons.try_to_seat(0)) ++free_seats;
  EXPECT_GE(free_seats, std::max(8U, arch::usable_cpus()));
  size_t bought = 0;
  while (commons.try_to_seat(100 * kMiB)) ++bought;
  EXPECT_EQ(bought, 20U);
  commons.leave_seat();
  EXPECT_TRUE(commons.try_to_seat(100 * kMiB));
}

using Crowd = CollectorTest;

TEST_F(Crowd, SharesSpansAndGetsBlocksOfItsOwn) {
  constexpr size_t kThreads = 60;
  constexpr size_t kSizes = 30;
  while (mutators.commons().try_to_seat(0)) {
  }
  setup.options.verify = true;
  stack.resize(kThreads * kSizes);
  std::barrier meeting(kThreads + 1);
  std::vector<std::jthread> threads;
  for (size_t number = 0; number < kThreads; ++number) {
    threads.emplace_back([&, number] {
      for (size_t i = 0; i < kSizes; ++i) {
        stack[number * kSizes + i] = words(16 + 16 * i);
        EXPECT_EQ(*words(16 + 16 * i), nullptr);
      }
      EXPECT_GE(Mutators::own_allocated_bytes(), kSizes * kSizes * 16);
      meeting.arrive_and_wait();
      meeting.arrive_and_wait();
    });
  }
  meeting.arrive_and_wait();
  collect();
  EXPECT_EQ(std::set(stack.begin(), stack.end()).size(), stack.size());
  EXPECT_TRUE(std::ranges::all_of(stack, exists));
  EXPECT_LT(usage().used, 600 * kKiB);
  EXPECT_LT(heap.spans().total_pages() * kPageSize, 4 * kMiB);
  meeting.arrive_and_wait();
}

// Rule "whose list".
TEST_F(Crowd, ABorrowersLatestBlocksAreKeptWhileTheHostCannotSeeIt) {
  while (mutators.commons().try_to_seat(0)) {
  }
  scans_threads = false;
  std::thread([&] {
    void** first = words(32);
    void** second = words(64);
    collect();
    EXPECT_TRUE(exists(first) && exists(second));
  }).join();
}

}  // namespace
}  // namespace dgcx::gcx
