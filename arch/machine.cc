#include "arch/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <cstdint>

#include "base/errno_guard.h"

namespace dgcx::arch {

unsigned usable_cpus() {
  const ErrnoGuard errno_guard;
  cpu_set_t allowed;
  // The call fails on a machine with more CPUs than the set has bits.
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
}

size_t memory_size() {
  struct sysinfo info {};
  sysinfo(&info);
  return (info.totalram + info.totalswap) * info.mem_unit;
}

size_t address_space_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : limit.rlim_cur;
}

}  // namespace dgcx::arch
