#include "arch/machine.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <thread>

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

}  // namespace
}  // namespace dgcx::arch
