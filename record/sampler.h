// Decides which allocations a profile records, in two steps.
//
// The gaps between candidates, in bytes, are drawn from an exponential distribution. So every byte
// is as likely as any other to be picked, whatever pattern the program allocates in, and a block of
// `size` is with probability 1 - exp(-size / interval).
//
// A candidate costs little, but its stack costs as much as a thousand allocations. So only one in
// every `stride` becomes a sample. A leak is a trickle beside the garbage, and one stride for all
// would miss it: each kind of block has its own, which grows with the square root of how common
// that kind is. A sample records its interval and its stride, so neither biases the totals.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <numbers>
#include <utility>

#include "base/clock.h"
#include "base/math.h"

namespace dgcx::gcx {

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

// One for each thread.
class Sampler {
 public:
  bool is_seeded() const { return random_ != 0; }
  void seed(uint64_t value) { random_ = value | 1; }

  size_t draw_gap(size_t interval) {
    const double uniform = static_cast<double>((next_random() >> 11) + 1) * 0x1p-53;
    return static_cast<size_t>(std::max(-logarithm(uniform), 0.0) * static_cast<double>(interval));
  }

  bool draw_one_in(size_t stride) { return (next_random() >> 32) * stride >> 32 == 0; }

  // Returns the time from the end of the last sample to the start of this one.
  Duration note_sample(Duration start, Duration end) {
    return start - std::exchange(last_end_, end);
  }

 private:
  // SplitMix64.
  uint64_t next_random() {
    uint64_t bits = random_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  // To within 0.0002. The library does without libm.
  static double logarithm(double value) {
    const auto bits = std::bit_cast<uint64_t>(value);
    const auto mantissa = std::bit_cast<double>((bits & low_bits(52)) | uint64_t{1023} << 52);
    const double z = (mantissa - 1) / (mantissa + 1);
    return (static_cast<int>(bits >> 52) - 1023) * std::numbers::ln2 +
           2 * z * (1 + z * z * (1.0 / 3 + z * z / 5));
  }

  uint64_t random_ = 0;
  Duration last_end_{};
};

}  // namespace dgcx::gcx
