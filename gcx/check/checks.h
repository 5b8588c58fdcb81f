#pragma once

#include <cstddef>

namespace dgcx::gcx {

// The checking modes. Only slow paths look at them, so they cost nothing while off.
struct Checks {
  bool verify = false;
  bool checksum = false;
  bool poison = false;
  size_t stress_interval = 0;  // In allocations.
};

// Fixed before the first allocation.
inline constinit Checks g_checks;

}  // namespace dgcx::gcx
