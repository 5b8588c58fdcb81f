#include "arch/linux/machine.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

#include "arch/linux/write_protection.h"
#include "base/mapping.h"
#include "base/math.h"
#include "tests/integration/probe/probe.h"

namespace dgcx::arch {
namespace {

TEST(Machine, CpuCountFollowsAffinity) {
  std::thread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cpus(), 1U);
  }).join();
}

TEST(Machine, MemoryCoversPhysicalPages) {
  EXPECT_GE(memory_size(), static_cast<size_t>(sysconf(_SC_PHYS_PAGES) * getpagesize()));
}

TEST(Machine, ARangeWithAHoleIsNotFullOfSmallPages) {
  if (const char* reason = probe::why_no_tracking()) GTEST_SKIP() << reason;
  constexpr size_t kPages = 4;
  const size_t page = os_page_size();
  const uintptr_t begin = address_of(map_memory(kPages * page));
  auto* memory = pointer_to<volatile char>(begin);
  avoid_huge_pages(begin, kPages * page);
  std::string answers;
  std::thread([&] {
    OwnMemory own;
    WriteProtection protection(own);
    ASSERT_STREQ(protection.open(), nullptr);
    protection.uncover_all();
    const auto look = [&] {
      answers += protection.is_full_of_small_pages(begin, begin + kPages * page) ? 'y' : 'n';
    };
    for (size_t i = 0; i < kPages; ++i) memory[i * page] = 1;
    for (size_t hole = 0; hole < kPages; ++hole) {
      look();
      discard_pages(begin + hole * page, page);
      look();
      // Reading maps the page of zeros that all processes share.
      if (memory[hole * page] == 0) look();
      memory[hole * page] = 1;
    }
    own.close();
  }).join();
  unmap_memory(pointer_to(begin), kPages * page);
  EXPECT_EQ(answers, "ynnynnynnynn");
}

}  // namespace
}  // namespace dgcx::arch
