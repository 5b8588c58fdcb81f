// Picks out the words that point into an address range, with the CPU's vector unit if it has one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dgcx::arch {

// A filter may write this many words past its result.
inline constexpr size_t kFilterOverrun = 4;

// Writes `word - base` to `out` for each word where that is below `extent`, and returns the end of
// what it wrote. The words may be changing, or poisoned for a sanitizer.
using RangeFilter = uintptr_t*(const uintptr_t* words, size_t count, uintptr_t base, size_t extent,
                               uintptr_t* out);

RangeFilter filter_one_by_one;

// The fastest that this CPU can run.
RangeFilter* best_range_filter();

}  // namespace dgcx::arch
