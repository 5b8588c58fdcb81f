// Picks out the words that point into an address range, with the CPU's vector unit if it has one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/compiler.h"
#include "base/math.h"

namespace dgcx::arch {

// Memory to filter. It may be changing, or poisoned for a sanitizer.
struct Words {
  const AnyWord* first;
  size_t count;

  // The hardware follows on through a long stretch. Null and empty words are harmless.
  [[gnu::always_inline]] void prefetch() const {
    __builtin_prefetch(first);
    __builtin_prefetch(pointer_to(address_of(first) + count * sizeof(AnyWord) - 1));
  }
};

// A filter may write this many words past its result.
inline constexpr size_t kFilterOverrun = 4;

// Copies each word that lies within `extent` bytes from `base` to `out`, and returns the end of
// what it wrote. The range must not hold address 0. For each item, it prefetches one of `upcoming`.
using RangeFilter = uintptr_t*(std::span<const Words> items, const Words* upcoming, uintptr_t base,
                               size_t extent, uintptr_t* out);

// Those that this CPU can run, from the scalar one to the fastest.
std::span<RangeFilter* const> range_filters();

}  // namespace dgcx::arch
