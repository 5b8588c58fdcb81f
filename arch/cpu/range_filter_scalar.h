#pragma once

#include "arch/cpu/range_filter.h"

namespace dgcx::arch {

DGCX_READS_ANY_MEMORY inline uintptr_t* keep_in_range(Words words, uintptr_t base, size_t extent,
                                                      uintptr_t* out) {
  for (size_t i = 0; i < words.count; ++i) {
    // Once, since the program may change it.
    const uintptr_t word = static_cast<const volatile AnyWord*>(words.first)[i];
    *out = word;
    out += word - base < extent ? 1 : 0;
  }
  return out;
}

DGCX_READS_ANY_MEMORY inline uintptr_t* filter_one_by_one(std::span<const Words> items,
                                                          const Words* upcoming, uintptr_t base,
                                                          size_t extent, uintptr_t* out) {
  for (const Words words : items) {
    upcoming++->prefetch();
    out = keep_in_range(words, base, extent, out);
  }
  return out;
}

}  // namespace dgcx::arch
