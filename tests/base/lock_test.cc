#include "base/lock.h"

#include <gtest/gtest.h>

#include <csignal>
#include <thread>
#include <vector>

#include "base/unwind.h"

namespace dgcx {
namespace {

TEST(Lock, Excludes) {
  Lock lock;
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
  Lock lock;
  const Locked locked(lock);
  errno = EDOM;
  EXPECT_FALSE(lock.try_lock_for(std::chrono::milliseconds(1)));
  EXPECT_EQ(errno, EDOM);
}

TEST(Lock, SignalsDoNotPutTheTimeoutOff) {
  Lock lock;
  const Locked locked(lock);
  signal(SIGUSR1, [](int /*signal*/) {});
  const std::jthread pest([victim = pthread_self()](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pthread_kill(victim, SIGUSR1);
      usleep(100);
    }
  });
  EXPECT_FALSE(lock.try_lock_for(std::chrono::milliseconds(500)));
}

TEST(Lock, AThreadCountsThoseThatItHolds) {
  Lock first;
  Lock second;
  first.lock();
  ASSERT_TRUE(second.try_lock());
  EXPECT_FALSE(first.try_lock());
  EXPECT_EQ(t_locks_held, 2);
  first.unlock();
  second.unlock();
  EXPECT_EQ(t_locks_held, 0);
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
