#include "gcx/footprint/limits.h"

#include <algorithm>

#include "arch/linux/machine.h"
#include "base/options.h"
#include "gcx/process/process.h"

namespace dgcx::gcx {

void Limits::refresh() {
  constexpr auto kInterval = std::chrono::seconds(5);
  if (now() < next_reading_) return;
  cgroups_.locate("");
  latest_ = cgroups_.limits();
  next_reading_ = now() + kInterval;
}

size_t Limits::memory() const {
  if (options().limit != 0) return options().limit;
  // A group also pays for the kernel's memory, and kills at its limit.
  return latest_.memory == SIZE_MAX ? SIZE_MAX : latest_.memory / 10 * 9;
}

size_t Limits::heap() const { return tuning().heap_limit; }

unsigned Limits::cpus() const { return std::min(arch::usable_cpus(), latest_.cpus); }

}  // namespace dgcx::gcx
