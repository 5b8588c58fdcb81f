#include "arch/range_filter.h"

#include "config.h"

#include DGCX_FILTER_HEADER

namespace dgcx::arch {

DGCX_READS_ANY_MEMORY uintptr_t* filter_one_by_one(const uintptr_t* words, size_t count,
                                                   uintptr_t base, size_t extent, uintptr_t* out) {
  for (const AnyWord* word = words; word != words + count; ++word) {
    const uintptr_t offset = *word - base;
    *out = offset;
    out += offset < extent ? 1 : 0;
  }
  return out;
}

RangeFilter* best_range_filter() {
  RangeFilter* vector = vector_filter();
  return vector != nullptr ? vector : filter_one_by_one;
}

}  // namespace dgcx::arch
