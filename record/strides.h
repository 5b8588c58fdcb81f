// Thins out the allocations that the collector has sampled, before their stacks are taken.
//
// A candidate costs little, but its stack costs as much as a thousand allocations. So only one in
// every `stride` goes into the profile. A leak is a trickle beside the garbage, and one stride for
// all would miss it: each kind of block has its own, which grows with the square root of how common
// that kind is. A sample states its stride, so that does not bias the totals.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>

#include "base/clock.h"
#include "base/math.h"

namespace dgcx::record {

// Shared by all threads. Relaxed throughout: a lost update only shifts which stride is chosen.
class Strides {
 public:
  // Counts a candidate of this type and size.
  size_t next(uintptr_t type, size_t size) {
    const uint64_t kind = type + std::bit_width(size * size);  // Two sizes to an octave.
    std::atomic<uint32_t>& heat = heat_[kind * 0x9e3779b97f4a7c15 >> (64 - kKindBits)];
    const uint32_t count = heat.load(std::memory_order_relaxed) + 1;
    heat.store(count, std::memory_order_relaxed);
    if (count >= kHottest) cool();
    const size_t stride =
        (scale_.load(std::memory_order_relaxed) << std::bit_width(count) / 2) / kUnitScale;
    return std::max<size_t>(std::min(stride, kAlwaysSampled / size), 1);
  }

  // After a sample, which came `rest` after its thread's last. The strides settle where half of the
  // rests are longer than kRestFactor times the cost, so that samples take about 2% of the time.
  void adapt(Duration rest, Duration cost) {
    constexpr int kRestFactor = 40;
    const Duration wanted = kRestFactor * cost;
    const size_t scale = scale_.load(std::memory_order_relaxed);
    const size_t step = rest < wanted / 32 || rest > wanted * 32 ? scale / 4 : scale / 16;
    scale_.store(
        std::clamp<size_t>(rest < wanted ? scale + step : scale - step, 16, size_t{1} << 26),
        std::memory_order_relaxed);
  }

 private:
  static constexpr int kKindBits = 10;
  static constexpr uint32_t kHottest = 1 << 16;
  static constexpr size_t kUnitScale = 4096;
  static constexpr size_t kAlwaysSampled = 32 * kMiB;

  // What was common once need not be any more.
  void cool() {
    for (std::atomic<uint32_t>& heat : heat_)
      heat.store(heat.load(std::memory_order_relaxed) / 2, std::memory_order_relaxed);
  }

  std::atomic<size_t> scale_{kUnitScale / 4};
  std::array<std::atomic<uint32_t>, size_t{1} << kKindBits> heat_{};
};

}  // namespace dgcx::record
