// A collection must be invisible to a thread that is waiting in libc.

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <csetjmp>
#include <csignal>
#include <map>

#include "tests/c_api/bait.h"
#include "thread/presence.h"
#include "thread/wrappers/next_definition.h"

namespace dgcx {
namespace {

using thread::Presence;

void await_region(pthread_t thread) {
  await<uint32_t>(thread::presence_of(thread).state, Presence::kParked);
}

class Waits : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(dgcx_attach(), 0);
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, pair), 0);
    NEED_REGIONS();
  }

  void TearDown() override {
    close(pair[0]);
    close(pair[1]);
  }

  int pair[2] = {};
};

TEST_F(Waits, TimedWaitsRunTheirCourseUnderConstantCollection) {
  constexpr int kMilliseconds = 30;
  constexpr timespec kSpan{0, kMilliseconds * 1'000'000L};
  constexpr timeval kShortSpan{0, kMilliseconds * 1000L};
  setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &kShortSpan, sizeof kShortSpan);
  pollfd readable{pair[0], POLLIN, 0};
  const int epoll = epoll_create1(0);
  epoll_event event{};
  char byte = 0;
  sem_t never;
  sem_init(&never, 0, 0);
  const std::map<std::string, std::function<bool()>> waits = {
      {"nanosleep", [&] { return nanosleep(&kSpan, nullptr) == 0; }},
      {"clock_nanosleep",
       [&] { return clock_nanosleep(CLOCK_MONOTONIC, 0, &kSpan, nullptr) == 0; }},
      {"usleep", [&] { return usleep(kMilliseconds * 1000) == 0; }},
      {"poll", [&] { return poll(&readable, 1, kMilliseconds) == 0; }},
      {"ppoll", [&] { return ppoll(&readable, 1, &kSpan, nullptr) == 0; }},
      {"select",
       [&, span = kShortSpan]() mutable {
         return select(0, nullptr, nullptr, nullptr, &span) == 0;
       }},
      {"pselect", [&] { return pselect(0, nullptr, nullptr, nullptr, &kSpan, nullptr) == 0; }},
      {"epoll_wait", [&] { return epoll_wait(epoll, &event, 1, kMilliseconds) == 0; }},
      {"recv", [&] { return recv(pair[0], &byte, 1, 0) == -1 && errno == EAGAIN; }},
      {"recvfrom",
       [&] { return recvfrom(pair[0], &byte, 1, 0, nullptr, nullptr) == -1 && errno == EAGAIN; }},
      {"sem_timedwait",
       [&] {
         timespec deadline{time(nullptr) + 1, 0};
         return sem_timedwait(&never, &deadline) == -1 && errno == ETIMEDOUT;
       }},
  };
  for (const auto& wait : waits) {
    std::atomic<bool> done = false;
    std::thread waiter([&] {
      dgcx_attach();
      EXPECT_TRUE(wait.second()) << wait.first << ": errno " << errno;
      done = true;
    });
    while (!done) dgcx_collect();
    waiter.join();
  }
  close(epoll);
}

TEST_F(Waits, NoSignalSlipsInAsAWaitBegins) {
  std::atomic<bool> done = false;
  std::thread waiter([&] {
    dgcx_attach();
    const timespec instant{0, 1};
    for (int i = 0; i < 3000; ++i) EXPECT_EQ(nanosleep(&instant, nullptr), 0);
    done = true;
  });
  while (!done) dgcx_collect();
  waiter.join();
}

std::atomic<int> g_handled = 0;
void count_signal(int /*signal*/) { ++g_handled; }

TEST_F(Waits, TheProgramsSignalsStillInterruptButWaitOutAPause) {
  signal(SIGUSR2, count_signal);
  EXPECT_EQ(signal(SIGUSR2, count_signal), count_signal);
  struct sigaction installed {};
  sigaction(SIGUSR2, nullptr, &installed);
  EXPECT_EQ(installed.sa_handler, count_signal);

  g_handled = 0;
  std::atomic<bool> done = false;
  std::thread waiter([&] {
    dgcx_attach();
    EXPECT_EQ(poll(nullptr, 0, -1), -1);
    EXPECT_EQ(errno, EINTR);
    done = true;
  });
  await_region(waiter.native_handle());
  dgcx_suspend_all();
  pthread_kill(waiter.native_handle(), SIGUSR2);
  await<uint32_t>(thread::presence_of(waiter.native_handle()).state, Presence::kStopped);
  EXPECT_EQ(g_handled, 0);
  dgcx_resume_all();
  await(g_handled, 1);
  // The signal may have come just before the call itself.
  while (!done) pthread_kill(waiter.native_handle(), SIGUSR2), usleep(1000);
  waiter.join();
}

sigjmp_buf g_escape;

TEST_F(Waits, SiglongjmpLeavesTheRegion) {
  sysv_signal(SIGUSR2, [](int /*signal*/) { siglongjmp(g_escape, 1); });
  std::thread waiter([] {
    dgcx_attach();
    if (sigsetjmp(g_escape, 1) == 0) poll(nullptr, 0, -1);
    EXPECT_EQ(thread::t_presence.state, Presence::kRunning);
  });
  await_region(waiter.native_handle());
  pthread_kill(waiter.native_handle(), SIGUSR2);
  waiter.join();
}

// Rule "alibi". A library that binds its own symbols first reaches libc's function like this.
void install_unseen(sighandler_t handler) {
  reinterpret_cast<decltype(&signal)>(dlsym(RTLD_NEXT, "signal"))(SIGUSR2, handler);
}

void await_sleep(pthread_t thread, const std::atomic<pid_t>& id) {
  await_region(thread);
  for (std::string doing = "running"; doing == "running";)
    std::ifstream("/proc/self/task/" + std::to_string(id) + "/syscall") >> doing;
}

std::atomic<int> g_stage = 0;
std::atomic<size_t> g_spins = 0;

void spin_until_stage(int stage) {
  while (g_stage != stage) ++g_spins;
}

void expect_suspension_to_hold(const std::function<void()>& meanwhile) {
  dgcx_suspend_all();
  const size_t before = g_spins;
  meanwhile();
  usleep(20'000);
  const size_t after = g_spins;
  dgcx_resume_all();
  EXPECT_EQ(after, before);
}

TEST_F(Waits, AnUnseenHandlerCannotStartDuringAPause) {
  g_stage = 0;
  std::atomic<pid_t> id = 0;
  std::thread waiter([&] {
    dgcx_attach();
    id = gettid();
    while (g_stage != 1) poll(nullptr, 0, 1000);
  });
  await_sleep(waiter.native_handle(), id);
  dgcx_collect();
  install_unseen([](int /*signal*/) { spin_until_stage(1); });
  expect_suspension_to_hold([&] { pthread_kill(waiter.native_handle(), SIGUSR2); });
  g_stage = 1;
  waiter.join();
  install_unseen(SIG_DFL);
}

TEST_F(Waits, AnUnseenHandlerIsStoppedThoughItIsInstalledNoLonger) {
  g_stage = 0;
  install_unseen([](int /*signal*/) {
    install_unseen(SIG_DFL);
    g_stage = 1;
    spin_until_stage(2);
  });
  std::thread waiter([&] {
    dgcx_attach();
    while (g_stage == 0) poll(nullptr, 0, 1000);
  });
  await_region(waiter.native_handle());
  pthread_kill(waiter.native_handle(), SIGUSR2);
  await(g_stage, 1);
  expect_suspension_to_hold([] {});
  g_stage = 2;
  waiter.join();
}

[[gnu::noinline]] void read_below(size_t depth, int descriptor) {
  auto* buffer = static_cast<char*>(alloca(depth));  // Leaves the frames of the wait as they were.
  g_stage = 1;
  EXPECT_EQ(read(descriptor, buffer, 1), 1);
}

TEST_F(Waits, AThreadThatJumpedOutUnseenIsStoppedAtAnyDepth) {
  for (size_t depth = 16; depth < 2000; depth += 160) {
    g_stage = 0;
    install_unseen([](int /*signal*/) { siglongjmp(g_escape, 1); });
    std::atomic<pid_t> id = 0;
    std::thread waiter([&] {
      dgcx_attach();
      id = gettid();
      if (sigsetjmp(g_escape, 1) == 0) poll(nullptr, 0, -1);
      read_below(depth, pair[0]);
      spin_until_stage(2);
    });
    await_sleep(waiter.native_handle(), id);
    pthread_kill(waiter.native_handle(), SIGUSR2);
    await(g_stage, 1);
    install_unseen(SIG_DFL);
    await_sleep(waiter.native_handle(), id);
    expect_suspension_to_hold([&] { EXPECT_EQ(write(pair[1], "x", 1), 1); });
    g_stage = 2;
    waiter.join();
  }
}

TEST_F(Waits, CancellationWaitsOutAPauseAndUnwinds) {
  static std::atomic<bool> unwound = false;
  const auto body = [](void* /*argument*/) -> void* {
    dgcx_attach();
    const std::shared_ptr<void> on_unwind(nullptr, [](void* /*nothing*/) { unwound = true; });
    poll(nullptr, 0, -1);
    return nullptr;
  };
  pthread_t waiter{};
  ASSERT_EQ(pthread_create(&waiter, nullptr, body, nullptr), 0);
  await_region(waiter);
  dgcx_suspend_all();
  pthread_cancel(waiter);
  await<uint32_t>(thread::presence_of(waiter).state, Presence::kStopped);
  EXPECT_FALSE(unwound);
  dgcx_resume_all();
  void* result = nullptr;
  pthread_join(waiter, &result);
  EXPECT_TRUE(result == PTHREAD_CANCELED && unwound);
}

TEST_F(Waits, AnExplicitRegionCoversAnyCall) {
  std::atomic<bool> done = false;
  std::thread waiter([&] {
    dgcx_attach();
    const auto wait_for_signal = [](void* marker) -> void* {
      sigset_t none;
      sigemptyset(&none);
      const timespec span{0, 30'000'000};
      return sigtimedwait(&none, nullptr, &span) == -1 && errno == EAGAIN ? marker : nullptr;
    };
    EXPECT_EQ(dgcx_call_blocking(wait_for_signal, this), this);
    done = true;
  });
  while (!done) dgcx_collect();
  waiter.join();
}

TEST(Wrappers, ACallThatLibcLacksIsNotImplemented) {
  thread::NextDefinition missing("epoll_pwait3");
  EXPECT_EQ(missing.get<int()>()(), -1);
  EXPECT_EQ(errno, ENOSYS);
  EXPECT_FALSE(missing.is_in_libc());
}

}  // namespace
}  // namespace dgcx
