#pragma once

#include <immintrin.h>

#include <array>
#include <bit>

#include "arch/range_filter.h"
#include "base/compiler.h"

namespace dgcx::arch {

// For each mask of four words, the 32-bit lanes that move the chosen ones to the front.
alignas(32) inline constexpr auto kPackings = [] {
  std::array<std::array<uint32_t, 8>, 16> packings{};
  for (size_t mask = 0; mask < packings.size(); ++mask) {
    for (uint32_t lane = 0, to = 0; lane < 8; ++lane) {
      if ((mask >> lane / 2 & 1) != 0) packings[mask][to++] = lane;
    }
  }
  return packings;
}();

[[gnu::target("avx2,popcnt")]] DGCX_READS_ANY_MEMORY inline uintptr_t* filter_with_avx2(
    const uintptr_t* words, size_t count, uintptr_t base, size_t extent, uintptr_t* out) {
  // AVX2 compares only signed numbers. Flipping the top bit of both sides makes that unsigned.
  const __m256i top_bit = _mm256_set1_epi64x(INT64_MIN);
  const __m256i bases = _mm256_set1_epi64x(base);
  const __m256i limits = _mm256_set1_epi64x(extent) ^ top_bit;
  for (; count >= 4; count -= 4, words += 4) {
    const __m256i offsets = _mm256_sub_epi64(*reinterpret_cast<const __m256i_u*>(words), bases);
    const unsigned mask =
        _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(limits, offsets ^ top_bit)));
    *reinterpret_cast<__m256i_u*>(out) =
        _mm256_permutevar8x32_epi32(offsets, reinterpret_cast<const __m256i&>(kPackings[mask]));
    out += __builtin_popcount(mask);
  }
  _mm256_zeroupper();
  return filter_one_by_one(words, count, base, extent, out);
}

inline RangeFilter* vector_filter() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") ? filter_with_avx2 : nullptr;
}

}  // namespace dgcx::arch
