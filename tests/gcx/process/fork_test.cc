#include "gcx/process/fork.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>
#include <semaphore>
#include <thread>

#include "tests/gcx/tracked_fixture.h"

namespace dgcx::gcx {
namespace {

class Forking : public TrackedTest {
 protected:
  static void expect_in_child(const std::function<pid_t()>& start,
                              const std::function<bool()>& holds) {
    const pid_t child = start();
    if (child == 0) _exit(holds() ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }

  std::function<pid_t()> announced_fork = [this] {
    gcx::before_fork(*this);
    const pid_t child = fork();
    child == 0 ? after_fork_in_child(*this) : after_fork_in_parent(*this);
    return child;
  };

  void SetUp() override {
    TrackedTest::SetUp();
    end_threads();
    setup.options.checksum = false;
  }
};

TEST_F(Forking, TheChildOfOneThreadFinalizesWhatItInherits) {
  words(32, kFinalize);
  expect_in_child(announced_fork, [&] {
    collect();
    return finalized.size() == 1;
  });
}

TEST_F(Forking, TheChildOfSeveralFinalizesOnlyItsOwn) {
  std::binary_semaphore ready(0);
  std::binary_semaphore done(0);
  const std::jthread other([&] {
    for (int i = 0; i < 100; ++i) words(32, kFinalize);
    ready.release();
    done.acquire();
  });
  ready.acquire();
  words(32, kFinalize);
  expect_in_child(announced_fork, [&] {
    void* own = words(32, kFinalize);
    collect();
    return finalized == std::vector<const void*>{own};
  });
  done.release();
}

bool kernel_wipes_a_page_at_a_fork() {
  void* page = mmap(nullptr, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(page, 1, MADV_WIPEONFORK);
  auto& mark = *static_cast<volatile char*>(page);
  mark = 1;
  const pid_t child = _Fork();
  if (child == 0) _exit(mark);
  int status = -1;
  waitpid(child, &status, 0);
  munmap(page, 1);
  return status == 0;
}

// The test stands in for a thread of the collector's, and the verifier checks the heap's tables.
TEST_F(Forking, AnUnannouncedChildRecoversFromWorkHalfDone) {
  if (!kernel_wipes_a_page_at_a_fork()) GTEST_SKIP() << "this emulator wipes no page at a fork";
  const std::vector<void**> links = chain(8);
  rooted(links.front());
  for (int i = 0; i < 3000; ++i) i % 5 == 0 ? void(rooted(words(800))) : void(words(800));
  collect_for(Cause::kOutOfMemory);
  discarder.mark_idle();
  PageAllocator& pages = heap.supply().pages();
  const PageRange discarding = pages.take_idle(Pool::kScanned, 0, 1);
  begin_cycle();
  Marker* marker = markers.borrow();
  heap.begin_reading();
  const auto fork_holding_locks = [&] {
    std::thread([&] { heap.backing().growth_lock().lock(), heap.lock().lock(); }).join();
    const pid_t child = _Fork();
    if (child != 0) heap.backing().growth_lock().reset(), heap.lock().reset();
    return child;
  };
  expect_in_child(fork_holding_locks, [&] {
    for (int i = 0; i < 3000; ++i) std::memset(words(800 + i * 40), 0xff, 800);
    collect();
    return std::ranges::all_of(links, exists) && std::ranges::all_of(stack, exists);
  });
  heap.end_reading();
  markers.give_back(marker);
  if (discarding) pages.give_back(Pool::kScanned, discarding.first, discarding.count);
}

}  // namespace
}  // namespace dgcx::gcx
