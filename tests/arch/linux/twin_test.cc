#include "arch/linux/twin.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <thread>

#include "base/mapping.h"
#include "tests/integration/probe/probe.h"

namespace dgcx::arch {
namespace {

using Pages = std::set<size_t>;

// Each test runs on a thread of its own, which loses its descriptors, and so has no output.
class TwinTest : public testing::Test {
 protected:
  static constexpr size_t kPages = 600;

  void SetUp() override {
    if (const char* reason = probe::why_no_twin()) GTEST_SKIP() << reason;
  }

  void with_twin(const std::function<void()>& test) {
    const uintptr_t begin = address_of(map_memory((kPages + 2) * page_));
    range_ = {begin, begin + kPages * page_};
    unmap_memory(pointer_to(range_.end), 2 * page_);  // For the guard pages.
    for (size_t page = 0; page < kPages; ++page) write_to(page);
    const char* refusal = nullptr;
    std::thread([&] {
      if ((refusal = twin_.open(range_.end)) != nullptr) return;
      if (!twin_.begin({&range_, 1})) refusal = "there is no twin";
      // It shares the canary until it has had a CPU.
      while (refusal == nullptr && written().size() == kPages) std::this_thread::yield();
      if (refusal == nullptr) test();
      twin_.end();
      memory_.close();
    }).join();
    unmap_memory(pointer_to(begin), range_.size());
    ASSERT_STREQ(refusal, nullptr);
  }

  void write_to(size_t page) const { *pointer_to<volatile char>(range_.begin + page * page_) = 1; }

  Pages written() {
    Pages pages;
    twin_.find_written({&range_, 1}, [&](uintptr_t from, uintptr_t to) {
      for (; from < to; from += page_) pages.insert((from - range_.begin) / page_);
    });
    return pages;
  }

  static pid_t only_child() {
    pid_t child = 0;
    std::ifstream("/proc/thread-self/children") >> child;
    return child;
  }

  const size_t page_ = os_page_size();
  Range range_;
  OwnMemory memory_;
  Twin twin_{memory_};
};

TEST_F(TwinTest, ReportsAllThatHasBeenWrittenOrDiscardedSinceItBegan) {
  std::vector<Pages> answers;
  with_twin([&] {
    answers.push_back(written());
    write_to(3);
    answers.push_back(written());
    discard_pages(range_.begin + 599 * page_, page_);
    answers.push_back(written());
  });
  EXPECT_EQ(answers, (std::vector<Pages>{{}, {3}, {3, 599}}));
}

TEST_F(TwinTest, AnotherChildHidesNoWrite) {
  Pages while_it_lives;
  Pages afterwards;
  with_twin([&] {
    write_to(3);
    const long other = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (other == 0) pause();
    if (other <= 0) return;
    while_it_lives = written();
    kill(static_cast<pid_t>(other), SIGKILL);
    waitpid(static_cast<pid_t>(other), nullptr, 0);
    afterwards = written();
  });
  EXPECT_EQ(while_it_lives.size(), kPages);
  EXPECT_EQ(afterwards, Pages{3});
}

TEST_F(TwinTest, WithoutItEveryPageCountsAsWritten) {
  Pages answer;
  with_twin([&] {
    const pid_t twin = only_child();
    siginfo_t death{};
    if (twin == 0 || kill(twin, SIGKILL) != 0) return;
    waitid(P_PID, twin, &death, WEXITED | WNOWAIT | __WCLONE);
    answer = written();
  });
  EXPECT_EQ(answer.size(), kPages);
}

TEST_F(TwinTest, IsNotSeenByWaitAndIsGoneAfterItsEnd) {
  pid_t twin = 0;
  int error = 0;
  with_twin([&] {
    twin = only_child();
    error = waitpid(-1, nullptr, WNOHANG) < 0 ? errno : 0;
  });
  EXPECT_EQ(error, ECHILD);
  ASSERT_NE(twin, 0);
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(twin)));
}

}  // namespace
}  // namespace dgcx::arch
