#include <random>

#include "tests/gcx/tracked_fixture.h"
#include "tests/integration/probe/probe.h"
#include "tests/support/seed.h"

namespace dgcx::gcx {
namespace {

// With a tracker that rearms, and with one that does not.
class Concurrent : public TrackedTest, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    tracker_.is_armed_once = GetParam();
    TrackedTest::SetUp();
  }
};

INSTANTIATE_TEST_SUITE_P(, Concurrent, testing::Bool());

TEST_P(Concurrent, ReclaimsOldAndYoungGarbage) {
  void* aged = old(64);
  stack.clear();
  void* kept = rooted(words(64));
  begin_cycle();
  void* garbage = words(100'000);
  const size_t before = timings().concurrent_collections;
  finish_cycle();
  EXPECT_EQ(timings().concurrent_collections, before + 1);
  EXPECT_TRUE(exists(kept));
  EXPECT_FALSE(exists(aged) || exists(garbage));
}

TEST_P(Concurrent, CountsWhatAHalfUsedWindowHandsOutMeanwhile) {
  constexpr size_t kSize = 256;
  rooted(words(kSize));
  begin_cycle();
  rooted(words(kSize));
  rooted(words(kSize));
  finish_cycle();
  EXPECT_EQ(heap.surviving_bytes(), 3 * kSize);
}

TEST_P(Concurrent, ALargeBlockMayIgnoreInteriorPointers) {
  void** lost = words(100'000, kBaseOnly);
  void** kept = rooted(words(100'000, kBaseOnly));
  void** array = words(100'000, kBaseOnly | kOfMany);
  void** small = words(64, kBaseOnly);
  for (void** block : {lost, array, small}) *kept++ = rooted(block + 2);
  begin_cycle();
  finish_cycle();
  EXPECT_FALSE(exists(lost));
  EXPECT_TRUE(exists(kept - 3) && exists(array) && exists(small));
}

TEST_P(Concurrent, AndMayStopDoingSoAtAnyMoment) {
  at_every_step(
      [&] {
        tail_[1] = block_ = words(100'000, kBaseOnly);
        head_[1] = block_ + 2;
      },
      [&] { heap.change_attrs(std::exchange(tail_[1], nullptr), 0, kBaseOnly); },
      [&] { EXPECT_TRUE(exists(block_)); });
}

TEST_P(Concurrent, KeepsAPointerThatMovesBehindTheMarker) {
  at_every_step([&] { tail_[1] = words(32); },
                [&] { head_[900] = std::exchange(tail_[1], nullptr); },
                [&] { EXPECT_TRUE(exists(head_[900])); });
}

// Rule "vanishing memory".
TEST_P(Concurrent, SurvivesAQueuedBlockThatIsFreedAndGivenBack) {
  at_every_step(
      [&] {
        rooted(words(8 * kMiB, kNoScan));  // The first chunks are never unmapped.
        block_ = rooted(words(8 * kMiB));
      },
      [&] {
        free(block_, Reuse::kAtOnce);
        discarder.discard_all();
      },
      [&] { EXPECT_FALSE(exists(block_)); });
}

TEST_P(Concurrent, KeepsAPointerThatMovesToAStack) {
  at_every_step([&] { tail_[1] = block_ = words(32); },
                [&] { rooted(std::exchange(tail_[1], nullptr)); },
                [&] { EXPECT_TRUE(exists(block_)); });
}

TEST_P(Concurrent, KeepsAPointerThatMovesIntoTheRestOfAHalfUsedWindow) {
  at_every_step([&] { tail_[1] = words(32); },
                [&] {
                  block_ = rooted(words(32));
                  block_[0] = std::exchange(tail_[1], nullptr);
                },
                [&] { EXPECT_TRUE(exists(block_[0])); });
}

TEST_P(Concurrent, KeepsNewBlocks) {
  at_every_step([] {},
                [&] {
                  head_[1] = block_ = words(100'000);
                  block_[12'000] = words(48);
                },
                [&] { EXPECT_TRUE(exists(block_) && exists(block_[12'000])); });
}

TEST_P(Concurrent, ABlockMayBeFreedAndItsPlaceTaken) {
  for (const size_t size : {size_t{64}, kMiB}) {
    at_every_step(
        [&] {
          head_[1] = block_ = words(size);
          block_[size / kWordSize - 1] = words(32);
        },
        [&] {
          void* kept = block_[size / kWordSize - 1];
          free(block_, Reuse::kAtOnce);
          mutators.return_own_spans();
          head_[2] = block_ = words(size / 2);
          block_[0] = kept;
        },
        [&] { EXPECT_TRUE(exists(block_) && exists(block_[0])); });
  }
}

TEST_P(Concurrent, ABlockMayBeExtended) {
  constexpr size_t kSize = 512 * kKiB;
  at_every_step(
      [&] {
        tail_[1] = words(32);
        head_[1] = block_ = words(kSize);
      },
      [&] {
        ASSERT_EQ(extend(block_, kSize, kSize), 2 * kSize);
        block_[kSize / kWordSize + 9] = std::exchange(tail_[1], nullptr);
      },
      [&] { EXPECT_TRUE(exists(block_[kSize / kWordSize + 9])); });
}

TEST_P(Concurrent, ABlockMayStopBeingPointerFree) {
  at_every_step(
      [&] {
        head_[1] = block_ = words(64, kNoScan);
        block_[0] = tail_[1] = words(32);
      },
      [&] {
        heap.change_attrs(block_, 0, kNoScan);
        tail_[1] = nullptr;
      },
      [&] { EXPECT_TRUE(exists(block_[0])); });
}

TEST_P(Concurrent, ReadingAWeakReferenceKeepsItsBlock) {
  WeakReference* weak = nullptr;
  at_every_step(
      [&] {
        block_ = rooted(words(32));
        block_[0] = words(64);
        weak = weak_references.create(block_, block_);
        // It loses its root at the end of the collection that makes it old.
        on_forget = [&](LivenessTest /*is_live*/) { stack = {head_}; };
      },
      [&] {
        on_forget = nullptr;
        head_[1] = weak->get();
      },
      [&] {
        EXPECT_TRUE(weak->get() == block_ && exists(block_[0]));
        weak_references.destroy(weak);
      });
}

TEST_P(Concurrent, SelectedFinalizersMayRun) {
  at_every_step([&] { tail_[1] = block_ = words(100'000, kFinalize | kNoScan); },
                [&] {
                  finalized.clear();
                  finalizers.run_selected([](const Block& /*block*/) { return true; },
                                          [&](const Block& block) {
                                            blocks.free_finalized(block.base, Reuse::kAtOnce);
                                          });
                },
                [&] { EXPECT_EQ(finalized, std::vector<const void*>{block_}); });
}

TEST_P(Concurrent, AnExplicitCollectionStartsAfresh) {
  at_every_step([&] { head_[1] = block_ = words(32); },
                [&] {
                  head_[1] = nullptr;
                  collect();
                },
                [&] { EXPECT_TRUE(exists(tail_) && !exists(block_)); });
}

TEST_P(Concurrent, AFailedScanSpoilsTheCycle) {
  at_every_step(
      [&] {
        tracker_.fails = false;
        tail_[1] = words(32);
        restart_with(tracker_);
      },
      [&] {
        head_[900] = std::exchange(tail_[1], nullptr);
        tracker_.fails = true;
      },
      [&] {
        EXPECT_EQ(cycle.phase(), Phase::kSpoilt);
        EXPECT_FALSE(minor());
        EXPECT_TRUE(exists(head_[900]));
      });
}

TEST_P(Concurrent, TheLastPauseRetreatsFromWhatOnlyAStackHolds) {
  budget_ = {};
  begin_cycle();
  step_until_ready();
  const std::vector<void**> links = chain(64);
  rooted(links.front());
  try_to_finish();
  EXPECT_EQ(cycle.phase(), Phase::kMarking);
  finish_cycle();
  EXPECT_TRUE(exists(links.back()));
}

TEST_P(Concurrent, TheLastPauseRetreatsOnlySoOften) {
  budget_ = {};
  begin_cycle();
  int attempts = 0;
  for (; cycle.is_under_way(); ++attempts) {
    step_until_ready();
    rooted(chain(32).front());
    try_to_finish();
  }
  EXPECT_TRUE(attempts > 1 && attempts <= 6) << attempts;
}

TEST_P(Concurrent, TheLastPauseDoesNotRetreatOnceTheHeapHasOverrunItsRunway) {
  budget_ = {};
  begin_cycle();
  step_until_ready();
  rooted(chain(64).front());
  words(16 * kMiB, kNoScan);
  try_to_finish();
  EXPECT_FALSE(cycle.is_under_way());
}

TEST_P(Concurrent, AnAssistPaysForTheGrowthAndNotForTheRequest) {
  rooted(chain(64).front());
  collect();
  begin_cycle();
  words(kMiB, kNoScan);
  background.assist(16, true);
  EXPECT_GT(cycle.rounds().progress(), 2 * Rounds::kSliceBytes);
}

using ArmedOnce = TrackedTest;

TEST_F(ArmedOnce, WhatWasWrittenBeforeASecondArmingIsStillRead) {
  tracker_.is_armed_once = true;
  budget_ = {};
  void** holder = old(32 * kMiB);
  tracker_.arms_nothing = true;  // That takes no time, and leaves all of the heap to be rescanned.
  begin_cycle();
  step_until_ready();
  tracker_.arms_nothing = false;
  void* young = holder[77] = words(100'000);
  const size_t before = tracker_.armings;
  finish_cycle();
  EXPECT_GT(tracker_.armings, before);
  EXPECT_TRUE(exists(young));
}

TEST_F(ArmedOnce, ACycleIsFullIfArmingFailsOrThereIsNoRoom) {
  tracker_.is_armed_once = true;
  for (const bool cannot_arm : {false, true}) {
    tracker_.cannot_arm = cannot_arm;
    room_ = cannot_arm ? SIZE_MAX : 0;
    const std::vector<void**> links = chain(4);
    rooted(links.front());
    void* garbage = words(100'000);
    begin_cycle();
    EXPECT_EQ(cycle.phase(), Phase::kOff);
    EXPECT_TRUE(exists(links.back()) && !exists(garbage));
  }
}

using Rearming = TrackedTest;

TEST_F(Rearming, ALongMinorCollectionGoesOnBesideTheProgram) {
  budget_ = {};
  void** holder = old(64);
  const std::vector<void**> links = chain(128);
  holder[0] = links.front();
  void* garbage = words(100'000);
  const size_t before = timings().minor_collections;
  begin_cycle(CycleKind::kMinor);
  ASSERT_EQ(cycle.phase(), Phase::kMarking);
  finish_cycle();
  EXPECT_EQ(timings().minor_collections, before + 1);
  EXPECT_TRUE(exists(links.back()));
  EXPECT_FALSE(exists(garbage));
}

TEST_P(Concurrent, ASpanOutlivesItsReaders) {
  void* large = words(kMiB);
  heap.begin_reading();
  free(large, Reuse::kAtOnce);
  EXPECT_NE(words(kMiB), large);
  heap.end_reading();
  EXPECT_EQ(words(kMiB), large);
}

TEST_P(Concurrent, AssistsAloneFinishACycleWithinItsRunway) {
  rooted(chain(32).front());
  const size_t before = timings().concurrent_collections;
  begin_cycle(CycleKind::kConcurrent, Runway{.length = 2 * kMiB, .work = 4 * kMiB});
  end_threads();
  pacer.enable();
  size_t allocated = 0;
  for (; timings().concurrent_collections == before; allocated += 40 * kKiB)
    words(40 * kKiB, kNoScan);
  pacer.disable();
  EXPECT_LT(allocated, 4 * kMiB);
}

TEST_P(Concurrent, TheAllocationThatEndsACycleRunsAllOfItsFinalizers) {
  for (int i = 0; i < 10'000; ++i) words(16, kFinalize);
  begin_cycle();
  step_until_ready();
  words(kMiB, kNoScan);
  EXPECT_EQ(finalized.size(), 0U) << "collections are disabled";
  pacer.enable();
  words(kMiB, kNoScan);
  pacer.disable();
  EXPECT_EQ(finalized.size(), 10'000U);
}

class ConcurrentThreads : public TrackedTest {
 protected:
  void race(WriteTracker& tracker);

  KernelTracker kernel_;
  ForkTracker fork_;
};

// The verifier judges each of the collections that this brings about.
void ConcurrentThreads::race(WriteTracker& tracker) {
  restart_with(tracker);
  ASSERT_TRUE(tracking.is_on()) << tracking.refusal();
  constexpr size_t kSlots = 4096;
  void** slots = rooted(words(kSlots * kWordSize));
  auto random = seeded_random();
  const Timings before = timings();
  pacer.enable();
  while (timings().concurrent_collections < before.concurrent_collections + 5) {
    for (int i = 0; i < 1000; ++i) {
      void*& slot = slots[random() % kSlots];
      void*& other = slots[random() % kSlots];
      if (random() % 8 == 0) free(std::exchange(slot, nullptr), Reuse::kAtOnce);
      if (random() % 8 == 0) heap.change_attrs(other, 0, kNoScan);
      void** fresh = words(16 << random() % (random() % 64 == 0 ? 14 : 8), random() % 2 * kNoScan);
      fresh[0] = std::exchange(other, slot);
      slot = fresh;
    }
  }
  pacer.disable();
  EXPECT_EQ(timings().minor_collections > before.minor_collections, tracker.rearms());
}

TEST_F(ConcurrentThreads, TheKernelAndACollectorThreadRaceWithRandomChanges) {
  if (const char* reason = probe::why_no_tracking()) GTEST_SKIP() << reason;
  race(kernel_);
}

TEST_F(ConcurrentThreads, SoDoATwinAndACollectorThread) {
  if (const char* reason = probe::why_no_twin()) GTEST_SKIP() << reason;
  race(fork_);
}

}  // namespace
}  // namespace dgcx::gcx
