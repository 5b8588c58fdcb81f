#include "gcx/footprint/limits.h"

#include <algorithm>

#include "arch/linux/machine.h"

namespace dgcx::gcx {

void Limits::refresh() {
  constexpr auto kInterval = std::chrono::seconds(5);
  if (now() < next_reading_) return;
  cgroups_.locate("");
  latest_ = cgroups_.limits();
  next_reading_ = now() + kInterval;
}

size_t Limits::memory() const {
  if (setup_.options.limit != 0) return setup_.options.limit;
  // A group also pays for the kernel's memory, and kills at its limit.
  return latest_.memory == SIZE_MAX ? SIZE_MAX : latest_.memory / 10 * 9;
}

unsigned Limits::cpus() const { return std::min(arch::usable_cpus(), latest_.cpus); }

unsigned Limits::spare_cpus() const { return std::min(cpus() - 1, setup_.tuning.max_helpers); }

}  // namespace dgcx::gcx
