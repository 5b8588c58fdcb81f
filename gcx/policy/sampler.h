// Picks allocations for a profile, for one thread.
//
// Lay all the blocks end to end, and scatter points over them at random, with gaps drawn from an
// exponential distribution. A block is picked if it holds a point. Every byte is then as likely as
// any other to be hit, whatever pattern the program allocates in. Such gaps have no memory, so the
// order of the blocks does not matter either: they may be counted when they are reserved, long
// before they are handed out.
#pragma once

#include <algorithm>
#include <bit>
#include <numbers>

#include "base/random.h"

namespace dgcx::gcx {

// All zeros is off.
class Sampler {
 public:
  constexpr Sampler() = default;
  explicit constexpr Sampler(Random random) : random_(random) {}

  bool is_on() const { return interval_ != 0; }

  // The mean gap, in bytes.
  void set_interval(size_t interval) {
    if (interval == interval_) return;
    interval_ = interval;
    gap_ = draw_gap();
  }

  // Returns how many of these blocks come before one that is picked, or `count` if none is. Those
  // after that one are still undecided.
  size_t pass(size_t count, size_t size) {
    const size_t passed = std::min(count, gap_ / size);
    gap_ = passed == count ? gap_ - count * size : draw_gap();
    return passed;
  }

  bool picks(size_t size) { return is_on() && pass(1, size) == 0; }

  // For a block that has been picked: whether its first point is among its first `part` bytes. A
  // new gap, wrapped around the block, lands just as that point did.
  bool has_point_within(size_t part, size_t size) { return draw_gap() % size < part; }

 private:
  [[gnu::noinline]] size_t draw_gap() {
    const double uniform = static_cast<double>((random_.next() >> 11) + 1) * 0x1p-53;
    return static_cast<size_t>(std::max(-logarithm(uniform), 0.0) * static_cast<double>(interval_));
  }

  // To within 0.0002. The library does without libm.
  static double logarithm(double value) {
    const auto bits = std::bit_cast<uint64_t>(value);
    const auto mantissa = std::bit_cast<double>((bits & low_bits(52)) | uint64_t{1023} << 52);
    const double z = (mantissa - 1) / (mantissa + 1);
    return (static_cast<int>(bits >> 52) - 1023) * std::numbers::ln2 +
           2 * z * (1 + z * z * (1.0 / 3 + z * z / 5));
  }

  size_t interval_ = 0;
  size_t gap_ = 0;  // Up to the next point.
  Random random_;
};

}  // namespace dgcx::gcx
