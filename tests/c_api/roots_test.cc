// Rule "registers", and the other places where a thread can keep its only pointer to a block.

#include <semaphore.h>

#include <csignal>

#include "tests/c_api/bait.h"
#include "tests/support/register_holders.h"
#include "thread/presence.h"

namespace dgcx {
namespace {

sem_t g_release;

void await_region(std::thread& thread) {
  await<uint32_t>(thread::presence_of(thread.native_handle()).state, thread::Presence::kParked);
}

// Collects while another thread is inside spin(), which it leaves when its flag is 2.
void collect_beside(const std::function<void(std::atomic<int>*)>& spin) {
  std::atomic<int> flag = 0;
  std::thread other([&] {
    dgcx_attach();
    spin(&flag);
  });
  await(flag, 1);
  dgcx_collect();
  flag = 2;
  other.join();
}

// Shows that the tests below can fail.
TEST(Roots, ABlockThatNoRegisterHoldsDies) {
  const Bait bait;
  collect_beside([](std::atomic<int>* flag) {
    *flag = 1;
    await(*flag, 2);
  });
  EXPECT_FALSE(bait.is_alive());
}

TEST(Roots, EachRegisterOfTheCollectingThread) {
  if (calling_holders().empty()) GTEST_SKIP();
  for (const CallingHolder& holder : calling_holders()) {
    const Bait bait;
    holder.hold(bait.inverted(), dgcx_collect);
    EXPECT_TRUE(bait.is_alive()) << holder.name;
  }
}

TEST(Roots, EachRegisterOfASignalledThread) {
  if (spinning_holders().empty()) GTEST_SKIP();
  for (const SpinningHolder& holder : spinning_holders()) {
    if (!cpu_has(holder)) continue;
    const Bait bait;
    collect_beside([&](std::atomic<int>* flag) { holder.hold(bait.inverted(), flag); });
    EXPECT_TRUE(bait.is_alive()) << holder.name;
  }
}

TEST(Roots, EachRegisterOfAThreadInABlockingRegion) {
  if (calling_holders().empty()) GTEST_SKIP();
  NEED_REGIONS();
  sem_init(&g_release, 0, 0);
  for (const CallingHolder& holder : calling_holders()) {
    const Bait bait;
    std::thread waiter([&] {
      dgcx_attach();
      holder.hold(bait.inverted(), [] { sem_wait(&g_release); });
    });
    await_region(waiter);
    dgcx_collect();
    sem_post(&g_release);
    waiter.join();
    EXPECT_TRUE(bait.is_alive()) << holder.name;
  }
}

std::atomic<int>* g_flag = nullptr;
uintptr_t g_inverted = 0;

void spin_in_handler(int /*signal*/) {
  const volatile uintptr_t on_alternate_stack = ~g_inverted;
  *g_flag = 1;
  await(*g_flag, 2);
  static_cast<void>(on_alternate_stack);
}

void raise_on_alternate_stack(void (*handler)(int), const Bait& held_below) {
  std::vector<char> memory(256 << 10);
  stack_t alternate{memory.data(), 0, memory.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  const volatile uintptr_t on_own_stack = ~held_below.inverted();
  raise(SIGUSR1);
  static_cast<void>(on_own_stack);
  alternate.ss_flags = SS_DISABLE;
  sigaltstack(&alternate, nullptr);
}

TEST(Roots, BothStacksOfAThreadInAHandler) {
  const Bait below;
  const Bait above;
  g_inverted = above.inverted();
  collect_beside([&](std::atomic<int>* flag) {
    g_flag = flag;
    raise_on_alternate_stack(spin_in_handler, below);
  });
  EXPECT_TRUE(below.is_alive());
  EXPECT_TRUE(above.is_alive());
}

TEST(Roots, TheInterruptedStackOfAHandlerThatCollects) {
  const Bait below;
  raise_on_alternate_stack([](int /*signal*/) { dgcx_collect(); }, below);
  EXPECT_TRUE(below.is_alive());
}

[[gnu::noinline]] void collect_on_stale_alternate_stack(const Bait& bait) {
  const volatile uintptr_t held = ~bait.inverted();
  // It was an array in a frame that has returned, and now lies across this frame and the next.
  const auto here = reinterpret_cast<uintptr_t>(&held);
  const stack_t stale{reinterpret_cast<void*>(here - (64 << 10)), 0, (64 << 10) + 128};
  ASSERT_EQ(sigaltstack(&stale, nullptr), 0);
  dgcx_collect();
  std::thread(dgcx_collect).join();
}

[[gnu::noinline]] void call_further_down(void (*function)(const Bait&), const Bait& bait) {
  volatile char room[16 << 10] = {};  // More than a sanitizer takes on the way into libc.
  function(bait);
  room[0] = room[1];
}

TEST(Roots, AnAlternateStackMayHaveBeenGivenUp) {
  const Bait bait;
  std::thread([&] {
    stack_t before{};
    sigaltstack(nullptr, &before);
    call_further_down(collect_on_stale_alternate_stack, bait);
    ASSERT_EQ(sigaltstack(&before, nullptr), 0);
  }).join();
  EXPECT_TRUE(bait.is_alive());
}

volatile uintptr_t g_static = 0;
thread_local volatile uintptr_t t_local = 0;

TEST(Roots, StaticDataAndTheMainThreadsTls) {
  const Bait in_static_data;
  const Bait in_tls;
  dgcx_attach();
  g_static = ~in_static_data.inverted();
  t_local = ~in_tls.inverted();
  std::thread(dgcx_collect).join();
  EXPECT_TRUE(in_static_data.is_alive());
  EXPECT_TRUE(in_tls.is_alive());
}

}  // namespace
}  // namespace dgcx
