#include "gcx/policy/sampler.h"

#include <gtest/gtest.h>

#include <cmath>

namespace dgcx::gcx {
namespace {

TEST(Sampler, PicksAsIfOnlyTheRequestedBytesWereThere) {
  constexpr size_t kInterval = 1000;
  constexpr size_t kBlock = 2048;
  constexpr size_t kAsked = 1400;
  constexpr int kDraws = 200'000;
  Sampler sampler(Random(1));
  EXPECT_FALSE(sampler.picks(kGiB));
  sampler.set_interval(kInterval);
  double blocks = 0;
  double requests = 0;
  for (int i = 0; i < kDraws; ++i) {
    if (!sampler.picks(kBlock)) continue;
    ++blocks;
    requests += sampler.has_point_within(kAsked, kBlock) ? 1 : 0;
  }
  EXPECT_NEAR(blocks / kDraws, -std::expm1(-1.0 * kBlock / kInterval), 0.003);
  EXPECT_NEAR(requests / kDraws, -std::expm1(-1.0 * kAsked / kInterval), 0.003);
}

}  // namespace
}  // namespace dgcx::gcx
