#include "base/lock.h"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>
#include <vector>

#include "base/unwind.h"

namespace dgcx {
namespace {

TEST(Lock, Excludes) {
  Lock lock(Rank::kHeap);
  size_t count = 0;
  {
    std::vector<std::jthread> threads(6);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 50'000; ++i) {
          const Locked locked(lock);
          ++count;
        }
      });
    }
  }
  EXPECT_EQ(count, 300'000U);
}

TEST(Lock, TimesOutAndKeepsErrno) {
  Lock lock(Rank::kHeap);
  std::thread([&] { lock.lock(); }).join();
  errno = EDOM;
  EXPECT_FALSE(lock.try_lock_for(std::chrono::milliseconds(1)));
  EXPECT_EQ(errno, EDOM);
}

TEST(Lock, SignalsDoNotPutTheTimeoutOff) {
  Lock lock(Rank::kHeap);
  std::thread([&] { lock.lock(); }).join();
  signal(SIGUSR1, [](int /*signal*/) {});
  const std::jthread pest([victim = pthread_self()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pthread_kill(victim, SIGUSR1);
      usleep(100);
    }
  });
  EXPECT_FALSE(lock.try_lock_for(std::chrono::milliseconds(500)));
}

// Rule "lock order".
TEST(Lock, IsRefusedOutOfOrderInACheckedBuild) {
  if (!kIsCheckedBuild) GTEST_SKIP() << "this is no checked build";
  Lock early(Rank::kHeap);
  Lock rival(Rank::kHeap);
  Lock late(Rank::kRoots);
  early.lock();
  EXPECT_DEATH(rival.lock(), "is taken under one");
  late.lock();
  early.unlock();
  EXPECT_DEATH(early.lock(), "is taken under one");
  EXPECT_DEATH(early.try_lock_for({}), "is taken under one");
  late.unlock();
  const Locked in_order(early);
}

// Rule "foreign locks".
TEST(Lock, RulesOutEveryForeignOneInEveryBuild) {
  Lock first_of_dgcxs(Rank::kLoadedRuntimes);
  for (const Rank foreign : {Rank::kProgram, Rank::kLoader, Rank::kStdio, Rank::kMalloc}) {
    expect_to_take(foreign);
    const Locked locked(first_of_dgcxs);
    EXPECT_DEATH(expect_to_take(foreign), "is taken under one");
  }
}

TEST(Unwind, CleansUpOnReturnAndOnThrow) {
  int cleanups = 0;
  const auto cleanup = [&] { ++cleanups; };
  with_cleanup([] {}, cleanup);
  EXPECT_THROW(with_cleanup([] { throw 1; }, cleanup), int);
  EXPECT_EQ(cleanups, 2);
}

}  // namespace
}  // namespace dgcx
