#pragma once

#include <gtest/gtest.h>

#include <cstdio>
#include <random>

namespace dgcx {

// Differs from run to run. --gtest_random_seed=N repeats one.
inline std::mt19937_64 seeded_random() {
  const int seed = testing::UnitTest::GetInstance()->random_seed();
  std::printf("# --gtest_random_seed=%d\n", seed);
  return std::mt19937_64(seed);
}

}  // namespace dgcx
