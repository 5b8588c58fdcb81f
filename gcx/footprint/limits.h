// What the process may use: the `limit` option, the host's tuning, its control groups and its CPU
// affinity.
//
// Nothing is read before the first collection, so a small program pays nothing. Everything here
// needs the collection lock, with the world running.
#pragma once

#include "arch/linux/cgroup.h"
#include "base/clock.h"
#include "gcx/policy/setup.h"

namespace dgcx::gcx {

class Limits {
 public:
  explicit constexpr Limits(const Setup& setup) : setup_(setup) {}

  // Reads the control groups again now and then, since a container can be resized or left.
  void refresh();

  // The resident size to stay under, or SIZE_MAX.
  size_t memory() const;
  // The bytes of blocks to stay under, whatever else is resident, or SIZE_MAX.
  size_t heap() const { return setup_.tuning.heap_limit; }
  unsigned cpus() const;
  // How many threads may work beside the calling one.
  unsigned spare_cpus() const;

 private:
  const Setup& setup_;
  arch::CgroupLimits latest_;
  Duration next_reading_{};
  arch::Cgroups cgroups_;
};

}  // namespace dgcx::gcx
