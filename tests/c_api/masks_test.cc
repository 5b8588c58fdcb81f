// A program may mask any signal, wait for it or use it, and sees none of dgcx's doing.

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>

#include "tests/c_api/bait.h"

namespace dgcx {
namespace {

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

sigset_t full_set() {
  sigset_t set;
  sigfillset(&set);
  return set;
}

std::vector<int> members_of(const sigset_t& set) {
  std::vector<int> members;
  for (int signal = 1; signal <= SIGRTMAX; ++signal) {
    if (signal != SIGKILL && signal != SIGSTOP && sigismember(&set, signal) == 1)
      members.push_back(signal);
  }
  return members;
}

std::vector<int> blocked_signals() {
  sigset_t set = set_of({});
  sigprocmask(SIG_BLOCK, nullptr, &set);
  return members_of(set);
}

// Calls body() on a thread that has inherited a full mask, and collects until it returns.
void collect_beside_masked(const std::function<void()>& body) {
  dgcx_attach();
  const sigset_t all = full_set();
  sigset_t before;
  std::atomic<bool> done = false;
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread masked([&] {
    dgcx_attach();
    body();
    done = true;
  });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  while (!done) dgcx_collect();
  masked.join();
}

void compute_through_collections() {
  static std::atomic<int> ended;
  const dgcx_callback count = [](const dgcx_event* /*event*/, void* /*context*/) { ++ended; };
  ended = 0;
  dgcx_add_callback(count, nullptr);
  while (ended < 10) {
  }
  dgcx_remove_callback(count, nullptr);
}

bool kernel_keeps_a_full_mask() {
  const sigset_t all = full_set();
  sigset_t before = set_of({});
  sigset_t kept = set_of({});
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, _NSIG / 8);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, &kept, _NSIG / 8);
  return members_of(kept) == members_of(all);
}

TEST(Masks, ReadBackAsTheyWereSet) {
  if (!kernel_keeps_a_full_mask()) GTEST_SKIP() << "this emulator cannot mask every signal";
  collect_beside_masked([] {
    EXPECT_EQ(blocked_signals(), members_of(full_set()));
    for (int signal : members_of(full_set())) {
      const sigset_t one = set_of({signal});
      pthread_sigmask(SIG_SETMASK, &one, nullptr);
      EXPECT_EQ(blocked_signals(), std::vector{signal});
      sigset_t others = full_set();
      sigprocmask(SIG_BLOCK, &others, nullptr);
      sigprocmask(SIG_UNBLOCK, &one, nullptr);
      sigdelset(&others, signal);
      EXPECT_EQ(blocked_signals(), members_of(others));
    }
  });
}

TEST(Masks, NothingIsLeftForTheProgramToFind) {
  collect_beside_masked([] {
    const sigset_t all = full_set();
    pollfd signals{signalfd(-1, &all, SFD_CLOEXEC), POLLIN, 0};
    compute_through_collections();
    const timespec span{0, 30'000'000};
    EXPECT_LE(ppoll(&signals, 1, &span, &all), 0);
    EXPECT_EQ(sigtimedwait(&all, nullptr, &span), -1);
    sigset_t pending;
    sigpending(&pending);
    EXPECT_EQ(members_of(pending), std::vector<int>{});
    close(signals.fd);
  });
}

TEST(Masks, TheProgramMayUseTheRealTimeSignalItself) {
  collect_beside_masked([] {
    const sigset_t all = full_set();
    for (int signal = SIGRTMIN; signal <= SIGRTMIN + 12; ++signal) {
      pthread_kill(pthread_self(), signal);
      compute_through_collections();
      int taken = 0;
      EXPECT_EQ(sigwait(&all, &taken), 0);
      EXPECT_EQ(taken, signal);
    }
  });
}

}  // namespace
}  // namespace dgcx
