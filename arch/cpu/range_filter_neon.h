#pragma once

#include <arm_neon.h>

#include "arch/cpu/range_filter_scalar.h"

namespace dgcx::arch {

// NEON cannot pack lanes cheaply, so this only skips the groups that hold no pointer.
DGCX_READS_ANY_MEMORY inline uintptr_t* filter_with_neon(std::span<const Words> items,
                                                         const Words* upcoming, uintptr_t base,
                                                         size_t extent, uintptr_t* out) {
  constexpr size_t kGroup = 8;
  const uint64x2_t bases = vdupq_n_u64(base);
  const uint64x2_t limits = vdupq_n_u64(extent);
  for (auto [words, count] : items) {
    upcoming++->prefetch();
    for (; count >= kGroup; count -= kGroup, words += kGroup) {
      uint64x2_t any = vdupq_n_u64(0);
      for (size_t i = 0; i < kGroup; i += 2) any |= vcltq_u64(vld1q_u64(words + i) - bases, limits);
      if (vmaxvq_u32(vreinterpretq_u32_u64(any)) != 0)
        out = keep_in_range({words, kGroup}, base, extent, out);
    }
    out = keep_in_range({words, count}, base, extent, out);
  }
  return out;
}

inline constexpr RangeFilter* kFilters[] = {filter_one_by_one, filter_with_neon};

inline size_t usable_filter_count() { return std::size(kFilters); }

}  // namespace dgcx::arch
