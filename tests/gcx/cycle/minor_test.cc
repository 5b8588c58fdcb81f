#include "tests/gcx/tracked_fixture.h"

namespace dgcx::gcx {
namespace {

using Minor = TrackedTest;

TEST_F(Minor, ReclaimsYoungGarbageAndLeavesOldGarbageToAFullCollection) {
  void* aged = old(64);
  stack.clear();
  void* kept = rooted(words(64));
  void* garbage = words(64);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(aged) && exists(kept));
  EXPECT_FALSE(exists(garbage));
  collect();
  EXPECT_FALSE(exists(aged));
}

TEST_F(Minor, FindsAPointerInEveryPartOfAnOldBlock) {
  for (const size_t size : {16, 48, 3584, 5120, 28'672, 100'000}) {
    void** holder = old(size);
    for (size_t word = 0; word < size / kWordSize; word += size / kWordSize / 5 + 1) {
      for (void** slot : {holder + word, holder + size / kWordSize - 1}) {
        void** young = words(128);
        young[0] = words(256, kNoScan);
        *slot = young;
        ASSERT_TRUE(minor());
        ASSERT_TRUE(exists(young) && exists(young[0])) << size << " at " << slot - holder;
      }
    }
  }
}

TEST_F(Minor, TheSpansThatThreadsKeepMakeNoCollectionDue) {
  for (const Attrs attrs : {0x00, 0x08, 0x10, 0x18}) {
    for (size_t size = kGranule; size <= kMaxClassSize; size += size / 16 + 1) words(size, attrs);
  }
  collect();
  ASSERT_GE(heap.spans().nursery().scanned_bytes(), pacer.plan().nursery_limit);
  pacer.enable();
  EXPECT_FALSE(planner.is_due());
  pacer.disable();
}

TEST_F(Minor, CostsWhatWasWrittenAndNotWhatIsLive) {
  void** holder = old(8 * kMiB);
  holder[5000] = words(16);
  begin_cycle(CycleKind::kMinor, std::nullopt);
  size_t written = 0;
  for (const Range& range : tracking.written()) written += range.size();
  EXPECT_EQ(written, FakeTracker::kCard + kMinSpanPages * kPageSize);
}

TEST_F(Minor, ABlockThatStopsBeingPointerFreeIsScannedFromThenOn) {
  for (const size_t size : {64, 100'000}) {
    void** holder = old(size, kNoScan);
    holder[1] = words(16);
    heap.change_attrs(holder, 0, kNoScan);
    ASSERT_TRUE(minor());
    ASSERT_TRUE(exists(holder[1]));
    ASSERT_TRUE(minor());
    holder[2] = words(32);
    ASSERT_TRUE(minor());
    EXPECT_TRUE(exists(holder[2]));
  }
}

TEST_F(Minor, AWriteWhileABlockWasPointerFreeIsNotForgotten) {
  void** holder = old(64);
  heap.change_attrs(holder, kNoScan, 0);
  void* target = holder[1] = words(32);
  ASSERT_TRUE(tracking.harvest_chunks(0, SIZE_MAX));  // The page is clean again.
  tracking.update_shadow();
  heap.change_attrs(holder, 0, kNoScan);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(target));
}

TEST_F(Minor, AnOldFinalizableBlockKeepsANewExtraReference) {
  void** born_so = old(64, kNoScan | kFinalize);
  void** made_so = old(64, kNoScan);
  heap.change_attrs(made_so, kFinalize, 0);
  born_so[1] = words(32);
  made_so[1] = words(32);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(born_so[1]) && exists(made_so[1]));
}

TEST_F(Minor, TheSlotOfAFreedOldBlockIsYoungAgain) {
  void** aged = old(100'000);
  stack.clear();
  free(aged, Reuse::kAtOnce);
  ASSERT_EQ(words(100'000), aged);
  ASSERT_TRUE(minor());
  EXPECT_FALSE(exists(aged));
}

TEST_F(Minor, TheExtensionOfAnOldBlockIsScanned) {
  void** holder = old(4 * kMiB);
  const size_t size = extend(holder, 4 * kMiB, 4 * kMiB);
  ASSERT_EQ(size, 8 * kMiB);
  void* young = holder[size / kWordSize - 1] = words(16);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(young));
}

TEST_F(Minor, TheRestOfAHalfUsedWindowStaysYoung) {
  rooted(words(32));
  ASSERT_TRUE(minor());
  void** kept = rooted(words(32));
  void* garbage = words(32);
  kept[0] = words(64);
  ASSERT_TRUE(minor());
  EXPECT_TRUE(exists(kept) && exists(kept[0]));
  EXPECT_FALSE(exists(garbage));
}

TEST_F(Minor, FinalizesYoungBlocksAndClearsTheirWeakReferences) {
  void* aged = old(64, kFinalize);
  stack.clear();
  void* young = words(64, kFinalize);
  WeakReference* to_aged = weak_references.create(aged, aged);
  WeakReference* to_young = weak_references.create(young, young);
  ASSERT_TRUE(minor());
  EXPECT_EQ(finalized, std::vector<const void*>{young});
  EXPECT_EQ(to_aged->get(), aged);
  EXPECT_EQ(to_young->get(), nullptr);
  weak_references.destroy(to_aged);
  weak_references.destroy(to_young);
}

TEST_F(Minor, UsedBytesFollowOldBlocksThatAreFreed) {
  void* aged = old(kMiB);
  const size_t before = usage().used;
  free(aged, Reuse::kAtOnce);
  ASSERT_TRUE(minor());
  EXPECT_EQ(usage().used, before - kMiB);
}

TEST_F(Minor, WithNoTimeForTheStacksItLeavesThemToItsLastPause) {
  ASSERT_TRUE(minor());  // Which shows that they take some.
  budget_ = {};
  void* held = rooted(words(64));
  void* garbage = words(100'000);
  begin_cycle(CycleKind::kMinor);
  step_until_ready();
  EXPECT_EQ(heap.spans().colour_of(held), Colour::kYoung);
  finish_cycle();
  EXPECT_TRUE(exists(held));
  EXPECT_FALSE(exists(garbage));
}

TEST_F(Minor, AFailedScanMakesItFullAndEndsTracking) {
  void** holder = old(64);
  holder[0] = words(32);
  tracker_.fails = true;
  EXPECT_FALSE(minor());
  EXPECT_TRUE(exists(holder[0]));
  tracker_.fails = false;
  EXPECT_FALSE(minor());
  EXPECT_FALSE(tracking.is_on());
  EXPECT_STREQ(tracking.refusal(), "a scan for writes failed");
}

// Rule "dirty by default".
TEST_F(Minor, TrackingRestsWhileADeviceMayBeWriting) {
  void** holder = old(64);
  holder[1] = holder;  // Pinning a page counts as a write.
  tracker_.blindness = "of a test";
  EXPECT_FALSE(minor());
  tracker_.overlooked = holder;
  holder[0] = words(32);
  EXPECT_FALSE(minor());
  EXPECT_TRUE(exists(holder[0]));
  EXPECT_FALSE(tracking.is_on());
  tracker_.blindness = nullptr;
  tracker_.overlooked = nullptr;
  collect();
  EXPECT_TRUE(minor());
}

TEST_F(Minor, ARefusalMakesItFull) {
  tracker_.refusal = "of a test";
  restart_with(tracker_);
  void* garbage = words(32);
  EXPECT_FALSE(minor());
  EXPECT_FALSE(exists(garbage));
}

TEST_F(Minor, TheVerifierIgnoresAWordThatIsOlderThanItsBlock) {
  void** holder = old(64);
  void* dangling = holder[0] = words(100'000);
  free(dangling, Reuse::kAtOnce);
  collect();
  ASSERT_EQ(words(100'000), dangling);
  ASSERT_TRUE(minor());
  EXPECT_FALSE(exists(dangling));
}

TEST_F(Minor, TheChecksCatchAWriteThatWasNotReported) {
  end_threads();
  // A fork loses the baseline, so all of this happens in the child.
  const auto overlook_a_write = [&] {
    void** holder = old(100'000);
    holder[7] = words(32);
    tracker_.overlooked = holder;
    minor();
  };
  EXPECT_DEATH(overlook_a_write(), "checksum: the word at .* has changed");
  setup.options.checksum = false;
  EXPECT_DEATH(overlook_a_write(), "reachable, but was not marked.*offset 56 of the block");
}

}  // namespace
}  // namespace dgcx::gcx
