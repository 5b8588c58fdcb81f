#include "arch/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

#include <cstdint>

#include "base/errno_guard.h"
#include "base/lines.h"
#include "base/mapping.h"
#include "base/text.h"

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

size_t resident_bytes() {
  size_t pages = 0;
  for_each_line("/proc/self", "statm", [&](std::string_view line) {
    take_until(line, " ");
    pages = parse_count(take_until(line, " ")).value_or(0);
  });
  return pages * os_page_size();
}

size_t address_space_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur == RLIM_INFINITY ? SIZE_MAX : limit.rlim_cur;
}

}  // namespace dgcx::arch
