#include <sys/wait.h>

#include <csignal>

#include "tests/c_api/bait.h"

namespace dgcx {
namespace {

struct Node {
  Node* next;
  size_t value;
};

Node* make_list(size_t length) {
  Node* head = nullptr;
  for (size_t i = 0; i < length; ++i)
    head = new (dgcx_alloc(sizeof(Node) + i % 7 * 16)) Node{head, i};
  return head;
}

bool is_intact(const Node* head, size_t length) {
  for (; head != nullptr && head->value == length - 1; head = head->next) --length;
  return head == nullptr && length == 0;
}

void mask_all_signals() {
  sigset_t all;
  sigfillset(&all);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, sizeof(uint64_t));  // Past the wrappers.
}

TEST(Threads, SuspensionNestsAndAllowsCollecting) {
  std::atomic<size_t> progress = 0;
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) progress += is_intact(make_list(100), 100) ? 1 : 0;
  });
  for (int round = 0; round < 20; ++round) {
    for (const size_t seen = progress; progress == seen;) std::this_thread::yield();
    ASSERT_EQ(dgcx_suspend_all() + dgcx_suspend_all(), 0);
    const size_t frozen = progress;
    dgcx_resume_all();
    const bool intact = is_intact(make_list(50'000), 50'000);
    dgcx_collect();
    const size_t later = progress;
    dgcx_resume_all();
    EXPECT_TRUE(intact);
    EXPECT_EQ(later, frozen);
  }
  EXPECT_EQ(dgcx_resume_all(), -1);
}

TEST(Threads, ComeAndGoUnderConstantCollection) {
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) dgcx_collect();
  });
  for (int round = 0; round < 40; ++round) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([round] {
        EXPECT_EQ(dgcx_attach() + dgcx_attach() + dgcx_detach(), 0);
        EXPECT_TRUE(is_intact(make_list(3000), 3000));  // Attaches again.
        if (round % 2 == 0) dgcx_detach();
      });
    }
  }
}

TEST(Threads, AMaskedThreadStopsAtSafepointsAndInSlowPaths) {
  std::atomic<int> ready = 0;
  const auto masked = [&](void (*step)()) {
    return std::jthread([&ready, step](const std::stop_token& stop) {
      dgcx_attach();
      mask_all_signals();
      ++ready;
      while (!stop.stop_requested()) step();
    });
  };
  const std::jthread polling = masked(dgcx_safepoint);
  const std::jthread allocating = masked([] { EXPECT_TRUE(is_intact(make_list(500), 500)); });
  await(ready, 2);
  dgcx_stats before;
  dgcx_stats after;
  dgcx_get_stats(&before, sizeof before);
  for (int i = 0; i < 20; ++i) dgcx_collect();
  dgcx_get_stats(&after, sizeof after);
  EXPECT_GE(after.collections, before.collections + 20);
}

TEST(Threads, TheChildOfAForkCarriesOn) {
  const Node* inherited = make_list(1000);
  const std::jthread other([](const std::stop_token& stop) {
    while (!stop.stop_requested()) make_list(1000);
  });
  for (int round = 0; round < 10; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      const bool intact = is_intact(make_list(20'000), 20'000);
      dgcx_collect();
      _exit(intact && is_intact(inherited, 1000) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace dgcx
