#include "gcx/policy/sizing.h"

#include <gtest/gtest.h>

#include "base/math.h"

namespace dgcx::gcx {
namespace {

struct Outcome {
  size_t collections = 0;
  size_t scanned = 0;
  size_t peak = 0;
};

// A program that allocates `total` bytes, of which the first `kept` stay live.
Outcome simulate(const SizingSettings& settings, size_t total, size_t kept, bool has_pointers) {
  Outcome outcome;
  HeapMeasurements measured;
  for (size_t allocated = 0; allocated < total; ++outcome.collections) {
    const size_t growth = allowed_growth(settings, measured);
    allocated += growth;
    outcome.peak = std::max(outcome.peak, measured.live_bytes + growth);
    measured.live_bytes = std::min(allocated, kept);
    measured.scanned_bytes = has_pointers ? measured.live_bytes : 0;
    outcome.scanned += measured.scanned_bytes;
  }
  return outcome;
}

constexpr SizingSettings kDefaults{.min_growth = 2 * kMiB};

TEST(Sizing, MarkingStaysLinearInAllocation) {
  for (const size_t kept : {kMiB, 100 * kMiB, 64 * kGiB}) {
    EXPECT_LT(simulate(kDefaults, 64 * kGiB, kept, true).scanned, 3 * (64 * kGiB));
  }
}

TEST(Sizing, TheHeapStaysWithinTwiceTheLiveData) {
  EXPECT_LE(simulate(kDefaults, 64 * kGiB, kGiB, true).peak, 2 * kGiB);
}

TEST(Sizing, PointerFreeDataEarnsLittleHeadroom) {
  EXPECT_LE(simulate(kDefaults, 64 * kGiB, kGiB, false).peak, kGiB + kGiB / 4);
}

TEST(Sizing, PagesThatAreNotWrittenEarnAsMuchAsOnStock) {
  EXPECT_EQ(allowed_growth(kDefaults, {.live_bytes = kGiB, .was_barely_written = true}), kGiB);
}

TEST(Sizing, NoMoreThreadsCountThanCanRun) {
  EXPECT_EQ(allowed_growth({.min_growth = kMiB, .cpus = 4}, {.busy_threads = 3}), 3 * kMiB);
  EXPECT_EQ(allowed_growth({.min_growth = kMiB, .cpus = 4}, {.busy_threads = 200}), 4 * kMiB);
}

TEST(Sizing, AGivenFactorIsObeyed) {
  EXPECT_EQ(simulate({.min_growth = kMiB, .heap_factor = 4}, 64 * kGiB, kGiB, false).peak,
            4 * kGiB);
  EXPECT_EQ(allowed_growth({.min_growth = kMiB, .heap_factor = 0.5}, {kGiB, kGiB}), kMiB);
}

TEST(Sizing, ReservedMemoryIsFilledFirst) {
  EXPECT_EQ(simulate({.min_growth = kMiB, .reserved_bytes = kGiB}, kGiB, kMiB, true).collections,
            1U);
}

TEST(Sizing, TheHeapStaysUnderALimitThatLeavesRoom) {
  const SizingSettings limited{.min_growth = kMiB, .soft_limit = 400 * kMiB};
  EXPECT_EQ(simulate(limited, 64 * kGiB, 300 * kMiB, true).peak, 400 * kMiB);
  EXPECT_EQ(simulate(limited, kGiB, 50 * kMiB, true).collections,
            simulate({.min_growth = kMiB}, kGiB, 50 * kMiB, true).collections);
}

TEST(Sizing, NoLimitMakesTheCollectorThrash) {
  const size_t usual = simulate(kDefaults, 64 * kGiB, kGiB, true).scanned;
  for (const size_t limit : {size_t{0}, kGiB / 2, kGiB, kGiB + 1, kGiB + kMiB}) {
    const SizingSettings limited{.min_growth = 2 * kMiB, .soft_limit = limit};
    EXPECT_LE(simulate(limited, 64 * kGiB, kGiB, true).scanned, usual * (limit >= kGiB ? 4 : 2));
  }
}

TEST(Sizing, AbsurdSettingsDoNotWrap) {
  EXPECT_LT(allowed_growth({.min_growth = SIZE_MAX, .heap_factor = 1e30}, {kGiB, kGiB, 64}),
            size_t{INT64_MAX});
}

TEST(Sizing, SmallHeapsAreMarkedByOneThread) {
  EXPECT_EQ(helpers_worth_using(kMiB, 63), 0U);
  EXPECT_EQ(helpers_worth_using(kGiB, 3), 3U);
}

}  // namespace
}  // namespace dgcx::gcx
