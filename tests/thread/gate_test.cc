#include "thread/gate.h"

#include <gtest/gtest.h>

#include <thread>
#include <vector>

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

}  // namespace
}  // namespace dgcx::thread
