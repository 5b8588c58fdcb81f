// What the system lets this process use.
#pragma once

#include <cstddef>

namespace dgcx::arch {

// The CPUs that this thread may be scheduled on.
unsigned usable_cpus();

// RAM and swap together.
size_t memory_size();

// This process's resident size, or 0 if that cannot be read.
size_t resident_bytes();

// The limit of `ulimit -v`, or SIZE_MAX.
size_t address_space_limit();

}  // namespace dgcx::arch
