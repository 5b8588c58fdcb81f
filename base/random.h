#pragma once

#include <cstdint>

#include "base/clock.h"
#include "base/math.h"

namespace dgcx {

// SplitMix64. All zeros is a generator that has yet to be seeded.
class Random {
 public:
  constexpr Random() = default;
  explicit constexpr Random(uint64_t seed) : state_(seed) {}

  uint64_t next() {
    if (state_ == 0) [[unlikely]]
      state_ = now().count() ^ address_of(this);
    uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  // True with a chance of one in `count`, which must fit in 32 bits.
  bool one_in(uint64_t count) { return (next() >> 32) * count >> 32 == 0; }

 private:
  uint64_t state_ = 0;
};

}  // namespace dgcx
