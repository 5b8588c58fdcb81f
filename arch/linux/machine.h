// What the system lets this process use.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>

#include "base/range.h"

namespace dgcx::arch {

// The CPUs that this thread may be scheduled on.
unsigned usable_cpus();

// RAM and swap together.
size_t memory_size();

// This process's resident size, or 0 if that cannot be read.
size_t resident_bytes();

// How much of these whole pages is resident and this process's own, as a page is once it has been
// written. 0 if that cannot be read.
size_t written_bytes_in(Range range);

// From a thread's status file. All zeros if that cannot be read.
struct ThreadStatus {
  size_t descriptor_slots = 0;
  size_t pinned_bytes = 0;
  size_t foreign_bytes = 0;  // Mapped, and neither private data nor the first stack.
  bool has_seccomp_filter = false;

  static ThreadStatus of(pid_t thread);
};

// The limit of `ulimit -v`, or SIZE_MAX.
size_t address_space_limit();

enum class HugePages : uint8_t {
  kAllowed,  // For memory that asks for them.
  kAbsent,
  kOffForAllSizes,
  kOffForTheirSize,
  kOffForThisProcess
};

inline constexpr char kHugePageSettings[] = "/sys/kernel/mm/transparent_hugepage";

// Of the transparent huge pages that replace a whole page table.
HugePages huge_pages(const char* settings = kHugePageSettings);
size_t huge_page_size(const char* settings = kHugePageSettings);

}  // namespace dgcx::arch
