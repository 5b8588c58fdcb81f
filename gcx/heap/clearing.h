// Zeroes memory without making untouched pages resident. To read such a page costs none.
#pragma once

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/mapping.h"
#include "base/math.h"

namespace dgcx::gcx {

// The smallest page that a system has.
inline constexpr size_t kClearingStep = 4 * kKiB;

inline bool is_zero(const std::byte* start, size_t bytes) {
  return start[0] == std::byte{0} && std::memcmp(start, start + 1, bytes - 1) == 0;
}

// What to do with a written page after one that was not. Where blocks are mostly empty, each new
// block in the same place would otherwise leave another page resident.
enum class StrayPages : bool { kClear, kDiscard };

// Each look at a page that was written is a cache miss, so it looks less often while they all were.
inline void clear_what_was_written(std::byte* start, size_t bytes,
                                   StrayPages strays = StrayPages::kClear) {
  constexpr size_t kLongestLeap = 64 * kClearingStep;
  size_t leap = kClearingStep;
  bool follows_zeros = false;
  for (const std::byte* end = start + bytes; start != end;) {
    size_t step = std::min<size_t>(kClearingStep, end - start);
    if (is_zero(start, step)) {
      leap = kClearingStep;
      follows_zeros = true;
    } else if (!std::exchange(follows_zeros, false) || strays == StrayPages::kClear ||
               step != os_page_size() || !discard_pages(address_of(start), step)) {
      step = std::min<size_t>(leap, end - start);
      std::memset(start, 0, step);
      leap = std::min(2 * leap, kLongestLeap);
    }
    start += step;
  }
}

}  // namespace dgcx::gcx
