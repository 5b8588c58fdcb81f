// What the process may use: the `limit` option, the host's tuning, its control groups and its CPU
// affinity.
//
// Nothing is read before the first collection, so a small program pays nothing. Everything here
// needs the collection lock, with the world running.
#pragma once

#include "arch/linux/cgroup.h"
#include "base/clock.h"

namespace dgcx::gcx {

class Limits {
 public:
  // Reads the control groups again now and then, since a container can be resized or left.
  void refresh();

  // The resident size to stay under, or SIZE_MAX.
  size_t memory() const;
  // The bytes of blocks to stay under, whatever else is resident, or SIZE_MAX.
  size_t heap() const;
  unsigned cpus() const;

 private:
  arch::Cgroups cgroups_;
  arch::CgroupLimits latest_;
  Duration next_reading_{};
};

}  // namespace dgcx::gcx
