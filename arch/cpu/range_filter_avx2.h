// Each item ends with a masked load, whose other lanes read as 0 and cannot fault. So the small
// blocks that make up most heaps take one step each. AVX-512 is no faster: its loads pull in the
// next cache line.
//
// Static data, numbers and spare capacity go on for long without a pointer. So a long item is first
// only tested, a stretch at a time, which spares it the packing and the stores.
#pragma once

#include <immintrin.h>

#include <array>
#include <bit>

#include "arch/cpu/range_filter_scalar.h"

namespace dgcx::arch {

// For each mask of four words, the 32-bit lanes that move the chosen ones to the front.
alignas(kCacheLineSize) inline constexpr auto kPackings = [] {
  std::array<std::array<uint32_t, 8>, 16> packings{};
  for (size_t mask = 0; mask < packings.size(); ++mask) {
    for (uint32_t lane = 0, to = 0; lane < 8; ++lane) {
      if ((mask >> lane / 2 & 1) != 0) packings[mask][to++] = lane;
    }
  }
  return packings;
}();

[[gnu::target("avx2,popcnt")]] DGCX_READS_ANY_MEMORY inline uintptr_t* filter_with_avx2(
    std::span<const Words> items, const Words* upcoming, uintptr_t base, size_t extent,
    uintptr_t* out) {
  struct [[gnu::packed, gnu::may_alias]] Vector {
    __m256i words;
  };
  constexpr size_t kLanes = 4;
  constexpr size_t kStretch = 8;  // Of vectors.
  alignas(64) static constexpr long long kLastLanes[2 * kLanes] = {0, 0, 0, 0, -1, -1, -1, -1};
  // AVX2 compares only signed numbers. Flipping the top bit of both sides makes that unsigned.
  const __m256i bases = _mm256_set1_epi64x(base ^ INT64_MIN);
  const __m256i limits = _mm256_set1_epi64x(extent ^ INT64_MIN);
  const auto in_range = [&](__m256i words) __attribute__((target("avx2,popcnt"))) {
    return _mm256_cmpgt_epi64(limits, _mm256_sub_epi64(words, bases));
  };
  const auto mask_of = [](__m256i lanes) __attribute__((target("avx2,popcnt")))->size_t {
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(lanes)));
  };
  const auto keep = [&](__m256i words) __attribute__((target("avx2,popcnt"))) {
    asm("" : "+x"(words));  // Or it could be loaded twice, and the program may change it between.
    const size_t mask = mask_of(in_range(words));
    *reinterpret_cast<__m256i_u*>(out) =
        _mm256_permutevar8x32_epi32(words, *reinterpret_cast<const __m256i*>(&kPackings[mask]));
    out += __builtin_popcountl(mask);
  };
  for (const Words& item : items) {
    upcoming++->prefetch();
    const auto* vectors = reinterpret_cast<const Vector*>(item.first);
    size_t count = item.count;
    if (count > kLanes) [[unlikely]] {
      for (; count >= kStretch * kLanes; count -= kStretch * kLanes, vectors += kStretch) {
        __m256i any{};
#pragma GCC unroll kStretch
        for (size_t i = 0; i < kStretch; ++i) any |= in_range(vectors[i].words);
        if (mask_of(any) == 0) continue;
#pragma GCC unroll kStretch
        for (size_t i = 0; i < kStretch; ++i) keep(vectors[i].words);
      }
      for (; count > kLanes; count -= kLanes) keep(vectors++->words);
    }
    keep(_mm256_maskload_epi64(
        pointer_to<const long long>(address_of(vectors) + (count - kLanes) * sizeof(AnyWord)),
        *reinterpret_cast<const __m256i_u*>(&kLastLanes[count])));
  }
  return out;
}

inline constexpr RangeFilter* kFilters[] = {filter_one_by_one, filter_with_avx2};

inline size_t usable_filter_count() {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") ? 2 : 1;
}

}  // namespace dgcx::arch
