#include "base/lock.h"

#include <gtest/gtest.h>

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

TEST(Unwind, CleansUpOnReturnAndOnThrow) {
  int cleanups = 0;
  const auto cleanup = [&] { ++cleanups; };
  with_cleanup([] {}, cleanup);
  EXPECT_THROW(with_cleanup([] { throw 1; }, cleanup), int);
  EXPECT_EQ(cleanups, 2);
}

}  // namespace
}  // namespace dgcx
