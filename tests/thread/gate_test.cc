#include "thread/gate.h"

#include <gtest/gtest.h>

#include <csignal>
#include <future>
#include <thread>
#include <vector>

#include "thread/helper.h"
#include "thread/loaded_objects.h"
#include "thread/stopper.h"
#include "thread/world.h"

namespace dgcx::thread {
namespace {

TEST(Gate, NoThreadIsInsideWhileItIsClosed) {
  std::atomic<int> inside = 0;
  std::atomic<size_t> entries = 0;
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const InsideGate scope(*enroll());
        ++inside;
        ++entries;
        --inside;
      }
    });
  }
  for (int round = 0; round < 300; ++round) {
    for (const size_t seen = entries; entries == seen;) std::this_thread::yield();
    close_gate();
    const size_t before = entries;
    std::this_thread::yield();
    EXPECT_EQ(inside, 0);
    EXPECT_EQ(entries, before);
    open_gate();
  }
}

// A thread raises its flag before it sees that the gate is closed, and may be stopped in between.
TEST(Gate, ClosesAgainWhileAThreadIsSuspendedOnTheThreshold) {
  std::atomic<Member*> suspended = nullptr;
  const std::jthread thread([&](const std::stop_token& stop) {
    attach();
    suspended = current();
    while (!stop.stop_requested()) safepoint();
  });
  while (suspended == nullptr) std::this_thread::yield();
  ASSERT_TRUE(attach());
  close_gate();
  suspended.load()->busy = 1;
  suspend_all();
  leave_suspension_to_program();
  open_gate();

  close_gate();
  EXPECT_NE(whereabouts_of(suspended.load()->handle), nullptr);
  open_gate();
  suspended.load()->busy = 0;
  resume_all();
  detach();
}

TEST(Registry, AThreadLeavesWhenItExits) {
  static Member* exited = nullptr;
  Member* enrolled = nullptr;
  std::thread([&] {
    EXPECT_EQ(current(), nullptr);
    enrolled = enroll();
    EXPECT_EQ(enroll(), enrolled);
    enrolled->on_exit = [](Member& member) { exited = &member; };
  }).join();
  EXPECT_EQ(exited, enrolled);
  const Locked locked(registry_lock());
  for (const Member* member = first_member(); member != nullptr; member = member->next)
    EXPECT_NE(member, enrolled);
}

// Rule "foreign locks".
TEST(ForeignLocks, AreRefusedUnderOneOfDgcxs) {
  const Locked locked(registry_lock());
  pthread_t helper{};
  EXPECT_DEATH(start_helper(helper, "test", nullptr, nullptr), "is taken under one");
  EXPECT_DEATH(join_helper(helper), "is taken under one");
  EXPECT_DEATH(with_loader_locked([] {}), "is taken under one");
}

TEST(Helper, RunsWithSignalsBlocked) {
  static std::promise<bool> blocked;
  const auto body = [](void* /*argument*/) -> void* {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    blocked.set_value(sigismember(&mask, SIGINT) == 1 && sigismember(&mask, SIGRTMIN) == 1);
    return nullptr;
  };
  pthread_t helper{};
  ASSERT_TRUE(start_helper(helper, "test", body, nullptr));
  pthread_join(helper, nullptr);
  EXPECT_TRUE(blocked.get_future().get());
}

}  // namespace
}  // namespace dgcx::thread
