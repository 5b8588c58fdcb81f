#include "thread/service.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "thread/errand_thread.h"
#include "thread/loaded_objects.h"
#include "thread/registry.h"

namespace dgcx::thread {
namespace {

class Staff : public testing::Test {
 protected:
  void TearDown() override { service.dismiss(); }

  void serve() {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    if (sigismember(&mask, SIGINT) == 1 && sigismember(&mask, SIGRTMIN) == 1) ++masked;
    bell.wait_until([this] { return service.is_ending(); });
    ++ended;
  }

  Bell bell;
  Service service{"test", bell, Callback::to<&Staff::serve>(*this)};
  std::atomic<unsigned> masked = 0;
  std::atomic<unsigned> ended = 0;
};

TEST_F(Staff, RunsWithSignalsBlockedUntilItIsDismissed) {
  ASSERT_TRUE(service.staff(2) && service.staff(3) && service.staff(1));
  EXPECT_EQ(service.size(), 3U);
  EXPECT_EQ(ended, 0U);
  service.dismiss();
  EXPECT_EQ(std::pair(masked.load(), ended.load()), std::pair(3U, 3U));
  EXPECT_FALSE(service.is_staffed());
}

TEST_F(Staff, ThatWasAskedToEndIsReplaced) {
  ASSERT_TRUE(service.staff(2));
  service.ask_to_end();
  EXPECT_FALSE(service.is_staffed());
  ASSERT_TRUE(service.staff(1));
  EXPECT_EQ(std::pair(service.size(), ended.load()), std::pair(1U, 2U));
}

// Rule "foreign locks".
TEST_F(Staff, IsNeitherStartedNorJoinedUnderALock) {
  const Locked locked(registry_lock());
  EXPECT_DEATH(service.staff(1), "is taken under one");
  EXPECT_DEATH(service.dismiss(), "is taken under one");
  EXPECT_DEATH(with_loader_locked([] {}), "is taken under one");
}

TEST(Errands, RunInOrderOnAnotherThreadAndTheLastIsNotLost) {
  struct Diary {
    void note() { threads.push_back(std::this_thread::get_id()); }
    std::vector<std::thread::id> threads;
  } diary;
  ErrandThread errands("test");
  for (size_t round = 1; round <= 100; ++round) {
    ASSERT_TRUE(errands.service().staff(1));
    errands.run([&] { diary.note(); });
    errands.post(Callback::to<&Diary::note>(diary));
    errands.service().dismiss();
    ASSERT_EQ(diary.threads.size(), 2 * round);
  }
  EXPECT_EQ(std::ranges::count(diary.threads, std::this_thread::get_id()), 0);
}

}  // namespace
}  // namespace dgcx::thread
