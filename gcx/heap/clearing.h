// Zeroes memory without making untouched pages resident. To read such a page costs none.
#pragma once

#include <algorithm>
#include <cstring>

#include "base/math.h"

namespace dgcx::gcx {

// The smallest page that a system has.
inline constexpr size_t kClearingStep = 4 * kKiB;

inline bool is_zero(const std::byte* start, size_t bytes) {
  return start[0] == std::byte{0} && std::memcmp(start, start + 1, bytes - 1) == 0;
}

// Each look at a page that was written is a cache miss, so it looks less often while they all were.
inline void clear_what_was_written(std::byte* start, size_t bytes) {
  constexpr size_t kLongestLeap = 64 * kClearingStep;
  size_t leap = kClearingStep;
  for (const std::byte* end = start + bytes; start != end;) {
    const size_t left = end - start;
    if (const size_t step = std::min(kClearingStep, left); is_zero(start, step)) {
      start += step;
      leap = kClearingStep;
    } else {
      std::memset(start, 0, std::min(leap, left));
      start += std::min(leap, left);
      leap = std::min(2 * leap, kLongestLeap);
    }
  }
}

}  // namespace dgcx::gcx
